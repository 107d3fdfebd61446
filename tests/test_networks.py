import numpy as np
import pytest
import torch
from symbols import draw
from torch.nn import functional

from oneglyph import Model
from oneglyph.model.spec import ModelSpec
from oneglyph.pictures.preparation import Preparation
from oneglyph.training.export import as_file, exported, imported
from oneglyph.training.layers import Convolution, CosineHead, SqueezeExcitation, WeightedL1Head
from oneglyph.training.losses import every_pair_loss, separate_pairs_loss
from oneglyph.training.networks import Siamese
from oneglyph.training.recipe import Recipe

KOCH_MAPS = [(64, 48, 48), (128, 21, 21), (128, 9, 9), (256, 6, 6), (4096,)]
RESNET_MAPS = [(64, 56, 56), (64, 56, 56), (128, 28, 28), (256, 14, 14), (512, 7, 7), (1024,)]


def build(name, **changes):
    torch.manual_seed(0)
    recipe = Recipe.load(name).changed(changes)
    return Siamese(recipe.network, recipe.data.size)


def size_of(network):
    return sum(parameter.numel() for parameter in network.parameters())


@pytest.mark.parametrize("suffix", ["", "-cpu"])
@pytest.mark.parametrize(
    ("name", "shapes", "parameters"),
    [
        ("koch", KOCH_MAPS, 38_951_744),
        ("koch-bn", KOCH_MAPS, 38_956_416),
        ("se-resnet", RESNET_MAPS, 30_634_684),
    ],
)
def test_the_reference_networks_layer_for_layer(name, suffix, shapes, parameters):
    network = build(name + suffix).eval()
    maps, seen = network.input(torch.rand(1, 1, 105, 105)), []
    for layer in network.layers()[:-1]:
        seen.append(tuple((maps := layer(maps)).shape[1:]))
    assert (seen, size_of(network)) == (shapes, parameters)
    assert 0 <= maps.min() < maps.max() <= 1


def test_kochs_initialisation():
    network = build("koch")
    convolution, dense = network.convolutions[1][0], network.dense[1]
    for values, mean, deviation in [
        (convolution.weight, 0, 0.01),
        (dense.weight, 0, 0.2),
        (dense.bias, 0.5, 0.01),
    ]:
        assert values.mean().item() == pytest.approx(mean, abs=1e-3)
        assert values.std().item() == pytest.approx(deviation, rel=0.05)


def test_the_studys_input_and_initialisation():
    network = build("se-resnet")
    padded = network.input(torch.ones(1, 1, 105, 105))[0, 0]
    assert (padded.shape, padded[3, 3], padded[4, 4]) == ((113, 113), 1, -1)
    convolution = network.convolutions[1][0].branch[0]
    assert convolution.weight.std().item() == pytest.approx((2 / 576) ** 0.5, rel=0.05)
    assert network.dense[1].weight.std().item() == pytest.approx((2 / 26_112) ** 0.5, rel=0.05)


@pytest.mark.parametrize(
    ("settings", "gates"),
    [({}, [4, 8, 16]), ({"se": False}, []), ({"depth": 2, "se_ratio": 16}, [1, 1, 2, 2, 4, 4])],
)
def test_depth_and_squeeze_excitation_are_settings(settings, gates):
    modules = build("quick", network=settings).modules()
    assert [m.gate[0].out_features for m in modules if isinstance(m, SqueezeExcitation)] == gates


def test_the_fourier_convolution_equals_the_plain_one():
    torch.manual_seed(0)
    layer, maps = Convolution(16, 4, 7), torch.randn(16, 16, 21, 21, requires_grad=True)
    results = layer(maps), functional.conv2d(maps, layer.weight, layer.bias)
    torch.testing.assert_close(*results, atol=1e-4, rtol=0)
    gradients = (
        torch.autograd.grad(each.square().mean(), (maps, layer.weight)) for each in results
    )
    torch.testing.assert_close(*gradients, atol=1e-6, rtol=0)


@pytest.mark.parametrize("head", [CosineHead(), WeightedL1Head(5)])
def test_the_losses_match_plain_loops(head):
    torch.manual_seed(0)
    embeddings, labels = torch.rand(8, 5), torch.tensor([0, 0, 0, 1, 1, 2, 3, 3])

    def score(a, b):
        return head(embeddings[[a]], embeddings[[b]]).item()

    terms = []
    for a, b in np.ndindex(8, 8):
        if a != b and labels[a] == labels[b]:
            own = np.exp(3 * (score(a, b) - 0.1))
            rivals = sum(np.exp(3 * score(a, c)) for c in range(8) if labels[c] != labels[a])
            terms.append(-np.log(own / (own + rivals)))
    loss = every_pair_loss(embeddings, labels, head, scale=3, margin=0.1)
    assert loss.item() == pytest.approx(np.mean(terms), rel=1e-4)

    same = [1 / (1 + np.exp(-score(a, a + 1))) for a in (0, 2, 4, 6)]
    expected = -np.log([same[0], 1 - same[1], 1 - same[2], same[3]]).mean()
    assert separate_pairs_loss(embeddings, labels, head).item() == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("name", "network"),
    [
        ("quick", {}),
        ("koch", {"widths": [16, 8, 8, 8], "embedding": 16}),
        ("koch-bn", {"widths": [16, 8, 8, 8], "embedding": 16}),
        ("se-resnet", {"widths": [8, 8, 8, 8], "embedding": 16}),
    ],
)
def test_the_exported_file_scores_as_torch_does(model, name, network):
    twin, size = build(name, network=network), Recipe.load(name).data.size
    twin(torch.rand(4, 1, size, size))  # Gives batch normalisation some statistics.
    spec = ModelSpec(Preparation(size), twin.exported_head(), model.spec.calibration, {}, b"")
    content = as_file(exported(twin, spec.preparation), spec.to_metadata())
    assert b"site-packages" not in content
    loaded = Model(content)
    assert loaded.spec == spec
    for batch in (1, 2, 17):
        pictures = np.random.default_rng(batch).integers(0, 256, (batch, size, size), np.uint8)
        with torch.no_grad():
            expected = twin.eval()(torch.tensor(pictures[:, None] / 255, dtype=torch.float32))
            scores = twin.head(expected, expected)
        embeddings = loaded.embed_prepared(pictures)
        assert np.allclose(embeddings, expected, atol=1e-4)
        assert np.allclose(loaded.spec.head.scores(embeddings, embeddings), scores, atol=1e-3)


def test_an_8_bit_file_is_small_and_close_to_the_full_one(model):
    twin = imported(model)
    pictures = np.stack([model.spec.preparation.apply(draw(symbol)) for symbol in range(60)])
    full, rounded = (
        as_file(exported(twin, model.spec.preparation, typical), model.spec.to_metadata())
        for typical in (None, pictures[:40])
    )
    assert len(rounded) < 0.4 * len(full)
    assert b"site-packages" not in rounded
    exact, close = (Model(each).embed_prepared(pictures[40:]) for each in (full, rounded))
    assert 0 < np.abs(exact @ exact.T - close @ close.T).max() < 0.03
