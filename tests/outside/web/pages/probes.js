// Watches the page from outside vastmap. It must load before anything that it watches.

export const live = { textures: new Set(), fetches: 0, aborted: 0, errors: [], instances: 0, memory: undefined, jobs: new Set() };

for (const { prototype } of [WebGLRenderingContext, WebGL2RenderingContext]) {
  const { createTexture, deleteTexture } = prototype;
  prototype.createTexture = function () {
    const texture = createTexture.call(this);
    live.textures.add(texture);
    return texture;
  };
  prototype.deleteTexture = function (texture) {
    live.textures.delete(texture);
    deleteTexture.call(this, texture);
  };
}

const { getContext } = HTMLCanvasElement.prototype;
HTMLCanvasElement.prototype.getContext = function (kind, options) {
  return getContext.call(this, kind, { ...options, preserveDrawingBuffer: true });
};

const { instantiate } = WebAssembly;
WebAssembly.instantiate = (module, imports) => {
  live.instances++;
  live.memory = imports.state.memory;
  return instantiate(module, imports);
};

// The chunks that a worker has run.
const { postMessage } = Worker.prototype;
Worker.prototype.postMessage = function (jobs, buffers) {
  for (const [number, , [chunk]] of [jobs].flat().filter((job) => job[1] === "run")) {
    const hear = ({ data }) => data.some((reply) => reply[0] === number && reply[1]) && live.jobs.add(chunk);
    this.addEventListener("message", hear);
  }
  postMessage.call(this, jobs, buffers);
};

const plainFetch = fetch;

/** That also makes the page fetch in place of its worker. */
export function watchFetches() {
  window.fetch = (...request) => {
    live.fetches++;
    return plainFetch(...request)
      .catch((error) => {
        live.aborted += error.name === "AbortError";
        throw error;
      })
      .finally(() => live.fetches--);
  };
}

export function post(result) {
  return plainFetch("/report", { method: "POST", body: JSON.stringify(result) });
}

addEventListener("error", (event) => post({ error: `${event.message} ${event.error?.stack}` }));
addEventListener("unhandledrejection", (event) => post({ error: `${event.reason} ${event.reason.stack}` }));
