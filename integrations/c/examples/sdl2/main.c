// Usage: scroll MAP
// The arrow keys scroll and the wheel zooms.

#define SDL_MAIN_HANDLED
#include <SDL.h>
#include <stdio.h>
#include <stdlib.h>
#include <vastmap.h>

enum { CAMERA = 0, MOST_QUADS = 4096, MOST_EVENTS = 16 };

static const double PIXELS_A_SECOND = 900;
static const double ZOOM_STEP = 1.25;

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
    SDL_SetTextureBlendMode(texture, tile->is_opaque ? SDL_BLENDMODE_NONE : SDL_BLENDMODE_BLEND);
    SDL_SetTextureScaleMode(texture, tile->filter == VASTMAP_FILTER_NEAREST ? SDL_ScaleModeNearest : SDL_ScaleModeLinear);
  }
  return (uintptr_t)texture;
}

static void release_texture(void *renderer, uint64_t texture) {
  (void)renderer;
  SDL_DestroyTexture((SDL_Texture *)(uintptr_t)texture);
}

static void draw_node(SDL_Renderer *renderer, VastmapNode node) {
  static const int triangles[] = {0, 1, 2, 0, 2, 3};
  static VastmapQuad quads[MOST_QUADS];
  const SDL_Color white = {255, 255, 255, 255};
  size_t count;
  quads[0].size = sizeof *quads;
  check(vastmap_node_quads(node, CAMERA, quads, MOST_QUADS, &count));
  for (size_t index = 0; index < SDL_min(count, MOST_QUADS); index++) {
    const VastmapQuad quad = quads[index];
    const SDL_Vertex corners[] = {
        {{quad.screen[0][0], quad.screen[0][1]}, white, {quad.uv.left, quad.uv.top}},
        {{quad.screen[1][0], quad.screen[1][1]}, white, {quad.uv.right, quad.uv.top}},
        {{quad.screen[2][0], quad.screen[2][1]}, white, {quad.uv.right, quad.uv.bottom}},
        {{quad.screen[3][0], quad.screen[3][1]}, white, {quad.uv.left, quad.uv.bottom}},
    };
    SDL_RenderGeometry(renderer, (SDL_Texture *)(uintptr_t)quad.texture, corners, 4, triangles, 6);
  }
}

static void report(VastmapStage stage) {
  VastmapStageEvent events[MOST_EVENTS] = {{.size = sizeof *events}};
  size_t count;
  check(vastmap_stage_events(stage, events, MOST_EVENTS, &count));
  for (size_t index = 0; index < SDL_min(count, MOST_EVENTS); index++) {
    if (*events[index].message) fprintf(stderr, "%s\n", events[index].message);
  }
}

// Returns false once the window is closed.
static bool steer(VastmapView *view, double seconds) {
  for (SDL_Event event; SDL_PollEvent(&event);) {
    if (event.type == SDL_QUIT) return false;
    if (event.type == SDL_MOUSEWHEEL) view->zoom *= SDL_pow(ZOOM_STEP, event.wheel.y);
  }
  const Uint8 *keys = SDL_GetKeyboardState(NULL);
  const double step = PIXELS_A_SECOND * seconds / view->zoom;
  view->center[0] += step * (keys[SDL_SCANCODE_RIGHT] - keys[SDL_SCANCODE_LEFT]);
  view->center[1] += step * (keys[SDL_SCANCODE_DOWN] - keys[SDL_SCANCODE_UP]);
  return true;
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: scroll MAP\n");
    return EXIT_FAILURE;
  }
  SDL_Window *window = SDL_CreateWindow("vastmap", 0, 0, 960, 640, SDL_WINDOW_RESIZABLE | SDL_WINDOW_ALLOW_HIGHDPI);
  SDL_Renderer *renderer = SDL_CreateRenderer(window, -1, SDL_RENDERER_PRESENTVSYNC);
  if (!renderer) {
    fprintf(stderr, "%s\n", SDL_GetError());
    return EXIT_FAILURE;
  }

  const VastmapStreamerOptions options = {
      .size = sizeof options,
      .budget = 64 << 20,
      .alpha = VASTMAP_ALPHA_SPREAD,
      .user = renderer,
      .create_texture = create_texture,
      .release_texture = release_texture,
  };
  const VastmapSource source = {.size = sizeof source, .path = argv[1]};
  const VastmapNodeSettings centred = {.size = sizeof centred, .anchor = {0.5, 0.5}, .hot_reload = true};
  VastmapStage stage;
  VastmapNode world;
  check(vastmap_stage_create(&options, &stage));
  check(vastmap_stage_add(stage, &source, &centred, &world));

  VastmapView view = {.size = sizeof view, .zoom = 1};
  Uint64 before = SDL_GetTicks64();
  for (Uint64 now = before; steer(&view, (now - before) / 1000.0); now = SDL_GetTicks64()) {
    before = now;
    int width, height;
    SDL_GetRendererOutputSize(renderer, &width, &height);
    view.viewport[0] = width;
    view.viewport[1] = height;
    check(vastmap_stage_set_camera(stage, CAMERA, &view));
    check(vastmap_stage_update(stage));
    report(stage);

    SDL_RenderClear(renderer);
    draw_node(renderer, world);
    SDL_RenderPresent(renderer);
  }

  check(vastmap_stage_destroy(stage));
  SDL_Quit();
  return EXIT_SUCCESS;
}
