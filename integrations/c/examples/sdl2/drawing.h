// Textures and quads on SDL2's renderer.
#pragma once

#define SDL_MAIN_HANDLED
#include <SDL.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vastmap.h>

enum { CAMERA = 0, MOST_QUADS = 16384, MOST_EVENTS = 4096 };

static void check(VastmapCode code) {
  if (code != VASTMAP_OK) {
    fprintf(stderr, "%s\n", vastmap_error_message());
    exit(EXIT_FAILURE);
  }
}

static uint64_t create_texture(void *renderer, const VastmapTile *tile) {
  SDL_Texture *texture =
      SDL_CreateTexture(renderer, SDL_PIXELFORMAT_RGBA32, SDL_TEXTUREACCESS_STATIC, tile->width, tile->height);
  if (texture) {
    SDL_UpdateTexture(texture, NULL, tile->data, tile->width * 4);
    SDL_SetTextureBlendMode(texture, SDL_BLENDMODE_BLEND);
    SDL_SetTextureScaleMode(texture, tile->filter == VASTMAP_FILTER_NEAREST ? SDL_ScaleModeNearest : SDL_ScaleModeLinear);
  }
  return (uintptr_t)texture;
}

static void release_texture(void *renderer, uint64_t texture) {
  (void)renderer;
  SDL_DestroyTexture((SDL_Texture *)(uintptr_t)texture);
}

static void draw_quad(SDL_Renderer *renderer, const VastmapQuad *quad) {
  static const int triangles[] = {0, 1, 2, 0, 2, 3};
  const SDL_Color tint = {255, 255, 255, 255 * quad->alpha};
  const SDL_Vertex corners[] = {
      {{quad->screen[0][0], quad->screen[0][1]}, tint, {quad->uv.left, quad->uv.top}},
      {{quad->screen[1][0], quad->screen[1][1]}, tint, {quad->uv.right, quad->uv.top}},
      {{quad->screen[2][0], quad->screen[2][1]}, tint, {quad->uv.right, quad->uv.bottom}},
      {{quad->screen[3][0], quad->screen[3][1]}, tint, {quad->uv.left, quad->uv.bottom}},
  };
  SDL_RenderGeometry(renderer, (SDL_Texture *)(uintptr_t)quad->texture, corners, 4, triangles, 6);
}

static SDL_Renderer *open_window(Uint32 flags) {
  SDL_Window *window = SDL_CreateWindow("vastmap", 0, 0, 960, 640, flags);
  SDL_Renderer *renderer = SDL_CreateRenderer(window, -1, SDL_RENDERER_PRESENTVSYNC);
  if (!renderer) {
    fprintf(stderr, "%s\n", SDL_GetError());
    exit(EXIT_FAILURE);
  }
  return renderer;
}

static VastmapStage create_stage(SDL_Renderer *renderer) {
  const VastmapStreamerOptions options = {
      .size = sizeof options,
      .budget = 64 << 20,
      .alpha = VASTMAP_ALPHA_SPREAD,
      .user = renderer,
      .create_texture = create_texture,
      .release_texture = release_texture,
  };
  VastmapStage stage;
  check(vastmap_stage_create(&options, &stage));
  return stage;
}
