// Watches the page from outside vastmap. It must load before anything that it watches.

export const live = { textures: new Set(), fetches: 0, aborted: 0, errors: [] };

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

const plainFetch = fetch;
window.fetch = (...request) => {
  live.fetches++;
  return plainFetch(...request)
    .catch((error) => {
      live.aborted += error.name === "AbortError";
      throw error;
    })
    .finally(() => live.fetches--);
};

export function post(result) {
  return plainFetch("/report", { method: "POST", body: JSON.stringify(result) });
}

addEventListener("error", (event) => post({ error: String(event.error?.stack ?? event.message) }));
addEventListener("unhandledrejection", (event) => post({ error: String(event.reason.stack) }));
