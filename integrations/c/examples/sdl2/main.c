// Usage: scroll MAP
// The arrow keys scroll and the wheel zooms. A level has a hero in the middle, among its props, and a mark on each object.

#include "drawing.h"

enum { MOST_MARKS = 4096 };

static const double PIXELS_A_SECOND = 900;
static const double ZOOM_STEP = 1.25;

typedef struct {
  char *id;
  double at[2];
} Mark;

static Mark marks[MOST_MARKS];
static size_t mark_count;

// A box that stands on a point of the world.
static void draw_box(SDL_Renderer *renderer, const VastmapView *view, const double feet[2], float width, float height) {
  const float x = view->viewport[0] / 2.0 + (feet[0] - view->center[0]) * view->zoom;
  const float y = view->viewport[1] / 2.0 + (feet[1] - view->center[1]) * view->zoom;
  const SDL_FRect box = {x - width / 2 * view->zoom, y - height * view->zoom, width * view->zoom, height * view->zoom};
  SDL_RenderFillRectF(renderer, &box);
}

static void draw_node(SDL_Renderer *renderer, VastmapNode node, const VastmapView *view) {
  static VastmapQuad quads[MOST_QUADS];
  size_t count, next = 0;
  quads[0].size = sizeof *quads;
  check(vastmap_node_quads(node, CAMERA, quads, MOST_QUADS, &count));
  for (size_t index = 0; index < SDL_min(count, MOST_QUADS); index++) draw_quad(renderer, &quads[index]);

  SDL_SetRenderDrawColor(renderer, 255, 255, 0, 255);
  for (size_t index = 0; index < mark_count; index++) draw_box(renderer, view, marks[index].at, 8, 8);

  check(vastmap_node_props(node, CAMERA, quads, MOST_QUADS, &count));
  count = SDL_min(count, MOST_QUADS);
  if (count == 0) return;
  double feet[2] = {view->center[0], view->center[1]};
  check(vastmap_node_to_map(node, feet));
  while (next < count && quads[next].depth <= feet[1]) draw_quad(renderer, &quads[next++]);
  SDL_SetRenderDrawColor(renderer, 255, 0, 0, 255);
  draw_box(renderer, view, view->center, 20, 40);
  while (next < count) draw_quad(renderer, &quads[next++]);
}

static void add_mark(VastmapNode node, const VastmapObject *object) {
  if (mark_count == MOST_MARKS) return;
  Mark *mark = &marks[mark_count++];
  *mark = (Mark){SDL_strdup(object->id), {object->bounds.left, object->bounds.bottom}};
  check(vastmap_node_to_world(node, mark->at));
}

static void remove_mark(const VastmapObject *object) {
  for (size_t index = 0; index < mark_count; index++) {
    if (strcmp(marks[index].id, object->id) == 0) {
      SDL_free(marks[index].id);
      marks[index] = marks[--mark_count];
      return;
    }
  }
}

static void hear(VastmapStage stage) {
  static VastmapStageEvent events[MOST_EVENTS];
  size_t count;
  events[0].size = sizeof *events;
  check(vastmap_stage_events(stage, events, MOST_EVENTS, &count));
  for (size_t index = 0; index < SDL_min(count, MOST_EVENTS); index++) {
    const VastmapStageEvent event = events[index];
    if (event.kind == VASTMAP_STAGE_EVENT_KIND_ENTERED) add_mark(event.node, event.object);
    if (event.kind == VASTMAP_STAGE_EVENT_KIND_LEFT) remove_mark(event.object);
    if (*event.message) fprintf(stderr, "%s\n", event.message);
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
  SDL_Renderer *renderer = open_window(SDL_WINDOW_RESIZABLE | SDL_WINDOW_ALLOW_HIGHDPI);
  const VastmapStage stage = create_stage(renderer);
  const VastmapSource source = {.size = sizeof source, .path = argv[1]};
  const VastmapNodeSettings centred = {.size = sizeof centred, .anchor = {0.5, 0.5}, .hot_reload = true};
  VastmapNode world;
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
    hear(stage);

    SDL_SetRenderDrawColor(renderer, 0, 0, 0, 255);
    SDL_RenderClear(renderer);
    draw_node(renderer, world, &view);
    SDL_RenderPresent(renderer);
  }

  check(vastmap_stage_destroy(stage));
  SDL_Quit();
  return EXIT_SUCCESS;
}
