// Usage: village MAP
// The arrows walk. Space blasts the rockfall east of the square, which opens the way to the shrine. The saves go into the current folder.
// SDL2's renderer has no shaders for the normal map, so here it is day.

#include "drawing.h"

enum { MOST_LAMPS = 8, MOST_ACTORS = 16, WIDTH = 960, HEIGHT = 640 };

static const double RADIUS = 8, SPEED = 220, VILLAGER_SPEED = 70, SIGHT = 380, BLAST_REACH = 150;
static const Uint64 MILLISECONDS_BETWEEN_SAVES = 2000;

typedef struct {
  // Its object's id, or null if this place is free.
  char *id;
  SDL_Texture *picture;
  int width, height;
  double x, y;
  // A villager's way, as x and y in turn, and how many of its points lie behind.
  double *route;
  size_t route_length, passed, next_lamp;
  uint64_t search;
} Actor;

static SDL_Renderer *renderer;
static VastmapNode level, mist;
static Actor actors[MOST_ACTORS];
static Actor *const hero = &actors[0];
static double lamps[MOST_LAMPS][2];
static size_t lamp_count;
static struct {
  uint8_t *pixels;
  uint32_t width, height;
  double x, y;
} crater;

static void *copy_of(const void *bytes, size_t length) { return SDL_memcpy(SDL_malloc(length), bytes, length); }

static void spawn(Actor *actor, const VastmapObject *object) {
  *actor = (Actor){
      .id = SDL_strdup(object->id),
      .picture = SDL_CreateTexture(renderer, SDL_PIXELFORMAT_RGBA32, SDL_TEXTUREACCESS_STATIC, object->width, object->height),
      .width = object->width,
      .height = object->height,
      .x = (object->bounds.left + object->bounds.right) / 2,
      .y = object->bounds.bottom,
      .next_lamp = SDL_atoi(object->id),
  };
  SDL_UpdateTexture(actor->picture, NULL, object->pixels, object->width * 4);
  SDL_SetTextureBlendMode(actor->picture, SDL_BLENDMODE_BLEND);
}

static void despawn(Actor *actor) {
  SDL_DestroyTexture(actor->picture);
  SDL_free(actor->id);
  SDL_free(actor->route);
  *actor = (Actor){0};
}

static void take_found(const VastmapObject *object) {
  if (strcmp(object->name, "hero") == 0) {
    spawn(hero, object);
  } else if (strcmp(object->name, "crater") == 0) {
    crater.pixels = copy_of(object->pixels, 4 * object->width * object->height);
    crater.width = object->width;
    crater.height = object->height;
    crater.x = (object->bounds.left + object->bounds.right) / 2;
    crater.y = (object->bounds.top + object->bounds.bottom) / 2;
  } else if (lamp_count < MOST_LAMPS) {
    SDL_memcpy(lamps[lamp_count++], object->points, sizeof *lamps);
  }
}

static void tell_villagers(const VastmapStageEvent *event) {
  for (Actor *actor = hero + 1; actor < actors + MOST_ACTORS; actor++) {
    if (event->kind == VASTMAP_STAGE_EVENT_KIND_ENTERED && !actor->id && strcmp(event->object->class_name, "villager") == 0) {
      spawn(actor, event->object);
      return;
    }
    if (event->kind == VASTMAP_STAGE_EVENT_KIND_LEFT && actor->id && strcmp(actor->id, event->object->id) == 0) despawn(actor);
    if (event->path && event->search == actor->search) {
      SDL_free(actor->route);
      actor->route_length = event->path->points.count;
      actor->route = copy_of(event->path->points.coordinates, 2 * actor->route_length * sizeof(double));
      actor->passed = actor->search = 0;
    }
  }
}

static void hear(VastmapStage stage) {
  static VastmapStageEvent events[MOST_EVENTS] = {{.size = sizeof *events}};
  size_t count;
  check(vastmap_stage_events(stage, events, MOST_EVENTS, &count));
  for (const VastmapStageEvent *event = events; event < events + SDL_min(count, MOST_EVENTS); event++) {
    if (event->kind == VASTMAP_STAGE_EVENT_KIND_FOUND) take_found(event->object);
    tell_villagers(event);
    if (event->path) check(vastmap_node_drop_path(level, event->search));
    if (*event->message) fprintf(stderr, "%s\n", event->message);
  }
}

// From lamp to lamp, or as near as the walls allow.
static void walk_villager(Actor *villager, double seconds) {
  if (villager->passed < villager->route_length) {
    const double *next = &villager->route[2 * villager->passed];
    const double right = next[0] - villager->x, down = next[1] - villager->y;
    const double distance = SDL_sqrt(right * right + down * down), step = VILLAGER_SPEED * seconds;
    const double share = step < distance ? step / distance : 1;
    villager->x += share * right;
    villager->y += share * down;
    if (share == 1) villager->passed++;
  } else if (!villager->search && lamp_count > 0) {
    const double *goal = lamps[++villager->next_lamp % lamp_count];
    check(vastmap_node_find_path(level, villager->x, villager->y, goal[0], goal[1], RADIUS, &villager->search));
  }
}

static void walk_hero(double seconds) {
  const Uint8 *keys = SDL_GetKeyboardState(NULL);
  const int right = keys[SDL_SCANCODE_RIGHT] - keys[SDL_SCANCODE_LEFT], down = keys[SDL_SCANCODE_DOWN] - keys[SDL_SCANCODE_UP];
  VastmapBody body = {.size = sizeof body, .x = hero->x, .y = hero->y, .radius = RADIUS};
  check(vastmap_node_slide(level, &body, right * SPEED * seconds, down * SPEED * seconds));
  hero->x = body.x;
  hero->y = body.y;
  check(vastmap_node_fade_props(level, (VastmapRect){hero->x - 13, hero->y - hero->height, hero->x + 13, hero->y}, 0.45));

  VastmapPoints seen;
  check(vastmap_node_sight(level, hero->x, hero->y, SIGHT, &seen));
  check(vastmap_node_draw_polygon(mist, seen, (VastmapColor){0, 0, 0, 255}, VASTMAP_BLEND_ERASE));

  const double to_rockfall = SDL_sqrt(SDL_pow(crater.x - hero->x, 2) + SDL_pow(crater.y - hero->y, 2));
  if (keys[SDL_SCANCODE_SPACE] && to_rockfall < BLAST_REACH) {
    check(vastmap_node_draw(level, crater.pixels, crater.width, crater.height, crater.x, crater.y, VASTMAP_BLEND_OVER));
    check(vastmap_node_draw_solid(level, crater.pixels, crater.width, crater.height, crater.x, crater.y, VASTMAP_BLEND_ERASE));
  }
}

static int compare_feet(const void *one, const void *other) {
  const double difference = ((const Actor *)one)->y - ((const Actor *)other)->y;
  return (difference > 0) - (difference < 0);
}

static void draw(const VastmapView *view) {
  static VastmapQuad quads[MOST_QUADS] = {{.size = sizeof *quads}};
  const VastmapNode flat[] = {level, mist};
  size_t count, next = 0;
  SDL_RenderClear(renderer);
  for (size_t layer = 0; layer < SDL_arraysize(flat); layer++) {
    check(vastmap_node_quads(flat[layer], CAMERA, quads, MOST_QUADS, &count));
    for (size_t index = 0; index < SDL_min(count, MOST_QUADS); index++) draw_quad(renderer, &quads[index]);
  }

  Actor sorted[MOST_ACTORS];
  SDL_memcpy(sorted, actors, sizeof actors);
  SDL_qsort(sorted, MOST_ACTORS, sizeof *sorted, compare_feet);
  check(vastmap_node_props(level, CAMERA, quads, MOST_QUADS, &count));
  count = SDL_min(count, MOST_QUADS);
  for (const Actor *actor = sorted; actor < sorted + MOST_ACTORS; actor++) {
    while (next < count && quads[next].depth <= actor->y) draw_quad(renderer, &quads[next++]);
    const int x = SDL_round(actor->x) - view->center[0] + WIDTH / 2, y = SDL_round(actor->y) - view->center[1] + HEIGHT / 2;
    const SDL_Rect place = {x - actor->width / 2, y - actor->height, actor->width, actor->height};
    if (actor->id) SDL_RenderCopy(renderer, actor->picture, NULL, &place);
  }
  while (next < count) draw_quad(renderer, &quads[next++]);
  SDL_RenderPresent(renderer);
}

static VastmapNode add_canvas(VastmapStage stage, const char *map, VastmapCanvasMode mode, const char *save) {
  const VastmapSource source = {.size = sizeof source, .path = map};
  const VastmapNodeSettings settings = {.size = sizeof settings, .canvas = mode, .canvas_color = {30, 36, 72, 165}};
  VastmapNode node;
  check(vastmap_stage_add(stage, &source, &settings, &node));
  size_t length;
  void *bytes = SDL_LoadFile(save, &length);
  if (bytes) check(vastmap_node_restore(node, bytes, length));
  SDL_free(bytes);
  return node;
}

// The old file stays until the new one is whole.
static void save_canvas(VastmapNode node, const char *save) {
  const void *bytes;
  size_t length;
  check(vastmap_node_save(node, &bytes, &length));
  FILE *draft = fopen("village.draft", "wb");
  const bool is_written = draft && fwrite(bytes, 1, length, draft) == length;
  if (!draft || fclose(draft) != 0 || !is_written) {
    perror(save);
    return;
  }
#ifdef _WIN32
  remove(save);  // Its rename replaces nothing.
#endif
  if (rename("village.draft", save) != 0) perror(save);
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: village MAP\n");
    return EXIT_FAILURE;
  }
  renderer = open_window(0);
  const VastmapStage stage = create_stage(renderer);
  level = add_canvas(stage, argv[1], VASTMAP_CANVAS_MODE_OVER, "craters.save");
  mist = add_canvas(stage, argv[1], VASTMAP_CANVAS_MODE_FILLED, "mist.save");
  uint64_t search;
  check(vastmap_node_find(level, VASTMAP_FIND_BY_NAME, "hero", &search));
  check(vastmap_node_find(level, VASTMAP_FIND_BY_NAME, "crater", &search));
  check(vastmap_node_find(level, VASTMAP_FIND_BY_CLASS, "lamp", &search));

  Uint64 before = SDL_GetTicks64(), saved_at = before;
  while (!SDL_QuitRequested()) {
    SDL_FlushEvents(SDL_QUIT + 1, SDL_LASTEVENT);
    const Uint64 now = SDL_GetTicks64();
    const double seconds = (now - before) / 1000.0;
    before = now;
    if (hero->id) walk_hero(seconds);
    for (Actor *villager = hero + 1; villager < actors + MOST_ACTORS; villager++) {
      if (villager->id) walk_villager(villager, seconds);
    }
    if (hero->id && now - saved_at >= MILLISECONDS_BETWEEN_SAVES) {
      saved_at = now;
      save_canvas(level, "craters.save");
      save_canvas(mist, "mist.save");
    }
    const VastmapView view = {
        .size = sizeof view, .center = {SDL_round(hero->x), SDL_round(hero->y)}, .zoom = 1, .viewport = {WIDTH, HEIGHT}};
    check(vastmap_stage_set_camera(stage, CAMERA, &view));
    check(vastmap_stage_update(stage));
    hear(stage);
    draw(&view);
  }

  check(vastmap_stage_destroy(stage));
  SDL_Quit();
  return EXIT_SUCCESS;
}
