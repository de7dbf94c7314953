// The whole graph squeezed into a strip, which shows where the changes and the matches are.

const LEAST_MAP_HEIGHT = 2000;

class Minimap {
  constructor(graph) {
    this.graph = graph;
    this.canvas = byId("minimap");
    onDrag(this.canvas, ({ offsetX, offsetY }) => {
      const { clientWidth, clientHeight } = this.canvas;
      const { view, camera } = graph;
      const x = view.width < camera.sight.width ? 0.5 : offsetX / clientWidth;
      camera.moveTo({ x: x * view.width, y: (offsetY / clientHeight) * this.height });
      graph.paint();
    });
  }

  /** How much of the graph's space the strip stands for. A low graph is not stretched. */
  get height() {
    return Math.max(this.graph.view.height, LEAST_MAP_HEIGHT);
  }

  paint() {
    const { canvas } = this;
    const { view, camera, marks, selected } = this.graph;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const context = canvas.getContext("2d");
    const [across, down] = [canvas.width / view.width, canvas.height / this.height];
    const mark = (items, colour, least) => {
      // The browser resolves light-dark() only in a real property.
      canvas.style.color = `var(--${colour})`;
      context.fillStyle = getComputedStyle(canvas).color;
      for (const { x, y, width, height } of items) {
        context.fillRect(x * across, y * down, Math.max(width * across, least), Math.max(height * down, least));
      }
    };
    const having = (status) => view.nodes.filter((node) => node.status === status);
    mark([camera.sight], "sight", 4);
    mark(having("same"), "outline", 1);
    for (const status of ["removed", "changed", "added"]) mark(having(status), status, 2);
    mark(marks.match, "match", 3);
    mark(selected ? [selected] : [], "accent", 4);
  }
}
