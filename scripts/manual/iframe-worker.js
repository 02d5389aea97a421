// A page that is opened from disk may start no worker, and the search runs in one.
// So there its script runs in a hidden frame. Given this file, Zensical fetches no such stand-in.
if (location.protocol === "file:") {
  window.Worker = class {
    constructor(url) {
      this.frame = Object.assign(document.createElement("iframe"), { hidden: true });
      document.body.append(this.frame);
      const inner = this.frame.contentWindow;
      inner.postMessage = (data) => this.onmessage?.({ data });
      this.ready = new Promise((resolve) => {
        const script = inner.document.createElement("script");
        inner.document.head.append(Object.assign(script, { src: url, onload: () => resolve(inner) }));
      });
    }

    postMessage(data) {
      const copy = structuredClone(data);
      this.ready.then((inner) => inner.onmessage({ data: copy }));
    }

    terminate() {
      this.frame.remove();
    }
  };
}
