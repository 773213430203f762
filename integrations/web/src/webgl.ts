import type { Tile } from "./textures.js";

/** @internal What WebGL calls the compressed formats. */
export const GL_FORMATS = {
  bc7: { number: 0x8e8c, extension: "EXT_texture_compression_bptc" },
  astc: { number: 0x93b0, extension: "WEBGL_compressed_texture_astc" },
};

/** @internal Into the texture that is bound, as it is. */
export function uploadTile(gl: WebGLRenderingContext, { data, size, format }: Tile): void {
  gl.pixelStorei(gl.UNPACK_PREMULTIPLY_ALPHA_WEBGL, false);
  if (format === "rgba") {
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, size, size, 0, gl.RGBA, gl.UNSIGNED_BYTE, data);
  } else {
    gl.compressedTexImage2D(gl.TEXTURE_2D, 0, GL_FORMATS[format].number, size, size, 0, data);
  }
}
