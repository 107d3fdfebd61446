// A canvas to draw a symbol on, with a mouse, a pen or a finger.

export class Pad {
  isEmpty = true;

  constructor(canvas, onStroke = () => {}) {
    this.canvas = canvas;
    this.pen = Object.assign(canvas.getContext("2d"), { lineWidth: 7, lineCap: "round", lineJoin: "round" });
    let pointer = null, last;
    const drawTo = (event) => {
      const scale = canvas.width / canvas.clientWidth;
      const point = [event.offsetX * scale, event.offsetY * scale];
      this.pen.beginPath();
      this.pen.moveTo(...(last ?? point));
      this.pen.lineTo(point[0] + 0.01, point[1]); // A line of no length would leave no dot.
      this.pen.stroke();
      last = point;
    };
    canvas.onpointerdown = (event) => {
      if (pointer !== null || event.button) return;
      canvas.setPointerCapture((pointer = event.pointerId));
      this.isEmpty = false;
      last = null;
      drawTo(event);
    };
    canvas.onpointermove = (event) => event.pointerId === pointer && drawTo(event);
    canvas.onlostpointercapture = () => {
      pointer = null;
      onStroke();
    };
    this.clear();
  }

  clear() {
    this.pen.fillStyle = "#fff";
    this.pen.fillRect(0, 0, this.canvas.width, this.canvas.height);
    this.isEmpty = true;
  }

  async picture() {
    return { file: await new Promise((resolve) => this.canvas.toBlob(resolve)), path: "drawing.png" };
  }
}
