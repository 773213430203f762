// Usage: functions FOLDER
// Calls every function of vastmap.h, rightly and wrongly. FOLDER has `world`, `world.pmtiles` and `holed`, which lacks
// tile 0/1_1. All are 1000×700 with a gutter of 1, and pixel (x, y) is expected(x, y). It also has the levels
// `glade.pmtiles` and `yard.pmtiles`.

#define _POSIX_C_SOURCE 200809L
#include <dirent.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <vastmap.h>

#define CHECK(truth) check(truth, #truth, __LINE__)
#define OK(call) CHECK((call) == VASTMAP_OK)
#define MISUSE(call, words) CHECK((call) == VASTMAP_USAGE && strstr(vastmap_error_message(), words))

enum { WIDTH = 1000, HEIGHT = 700, TRIES = 60000, OWN_THREADS = 2 };

static void check(bool truth, const char *text, int line) {
  if (!truth) {
    fprintf(stderr, "line %d: %s\nthe last message: %s\n", line, text, vastmap_error_message());
    exit(EXIT_FAILURE);
  }
}

static VastmapColor expected(uint32_t x, uint32_t y) {
  return (VastmapColor){x % 251, y % 241, x / 251 + 16 * (y / 241), 255};
}

static bool is_color(const void *bytes, VastmapColor color) { return memcmp(bytes, &color, 4) == 0; }

static void pause_briefly(int *tries) {
  CHECK(++*tries < TRIES);
  nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

static int thread_count(void) {
  DIR *tasks = opendir("/proc/self/task");
  int count = 0;
  for (struct dirent *entry; (entry = readdir(tasks));) count += entry->d_name[0] != '.';
  closedir(tasks);
  return count;
}

// The kernel may list a thread for a moment after it has been joined. One that was left would idle for 10 s.
static void check_no_thread_is_left(void) {
  for (int tries = TRIES - 1000; thread_count() > OWN_THREADS;) pause_briefly(&tries);
}

// An engine whose textures are copies on the heap, so that one which is lost or released twice shows.

typedef struct {
  int live;
  int refusals;
  VastmapStreamer streamer;
} Engine;

typedef struct {
  VastmapTile tile;
  uint8_t data[];
} Texture;

static uint64_t copy_tile(Engine *engine, const VastmapTile *tile) {
  CHECK(tile->size == sizeof *tile);
  Texture *texture = malloc(sizeof *texture + tile->length);
  texture->tile = *tile;
  memcpy(texture->data, tile->data, tile->length);
  engine->live++;
  return (uintptr_t)texture;
}

static uint64_t create_texture(void *user, const VastmapTile *tile) {
  Engine *engine = user;
  MISUSE(vastmap_streamer_update(engine->streamer), "another call");
  MISUSE(vastmap_streamer_destroy(engine->streamer), "another call");
  if (engine->refusals > 0 && engine->refusals--) return 0;
  return copy_tile(engine, tile);
}

static void release_texture(void *user, uint64_t texture) {
  ((Engine *)user)->live--;
  free((Texture *)(uintptr_t)texture);
}

static VastmapStreamerOptions options_for(Engine *engine) {
  return (VastmapStreamerOptions){.size = sizeof(VastmapStreamerOptions),
                                  .user = engine,
                                  .create_texture = create_texture,
                                  .release_texture = release_texture};
}

static VastmapView view_of(double x, double y) {
  return (VastmapView){.size = sizeof(VastmapView), .center = {x, y}, .zoom = 1, .viewport = {320, 200}};
}

static VastmapLayer start(Engine *engine, VastmapMap map, VastmapView view) {
  VastmapStreamerOptions options = options_for(engine);
  VastmapLayer layer;
  OK(vastmap_streamer_create(&options, &engine->streamer));
  OK(vastmap_streamer_add(engine->streamer, map, &layer));
  OK(vastmap_layer_set_view(layer, &view));
  return layer;
}

static void stop(Engine *engine) {
  OK(vastmap_streamer_destroy(engine->streamer));
  CHECK(engine->live == 0);
  check_no_thread_is_left();
}

static VastmapLayerStatus sharpen(Engine *engine, VastmapLayer layer) {
  VastmapLayerStatus status = {.size = sizeof status};
  for (int tries = 0; !status.sharp; pause_briefly(&tries)) {
    OK(vastmap_streamer_update(engine->streamer));
    OK(vastmap_layer_status(layer, &status));
  }
  return status;
}

static VastmapQuad quad_at(VastmapLayer layer, double x, double y) {
  size_t count;
  OK(vastmap_layer_quad_count(layer, &count));
  VastmapQuad quad = {.size = sizeof quad};
  for (size_t index = 0; index < count; index++) {
    OK(vastmap_layer_quad(layer, index, &quad));
    if (quad.world.left <= x && x < quad.world.right && quad.world.top <= y && y < quad.world.bottom) return quad;
  }
  CHECK(!"a quad covers the point");
  return quad;
}

static const Texture *texture_of(VastmapQuad quad) { return (Texture *)(uintptr_t)quad.texture; }

static bool shows(VastmapLayer layer, int x, int y, VastmapColor color) {
  VastmapQuad quad = quad_at(layer, x, y);
  int column = quad.source.left + x - quad.world.left;
  int row = quad.source.top + y - quad.world.top;
  return is_color(texture_of(quad)->data + 4 * (row * texture_of(quad)->tile.width + column), color);
}

static void check_streams_the_source(VastmapMap map) {
  Engine engine = {.refusals = 1};
  VastmapLayer layer = start(&engine, map, view_of(500, 300));
  OK(vastmap_map_destroy(map));
  VastmapLayerStatus status = sharpen(&engine, layer);
  CHECK(status.progress == 1 && status.level == 0 && !status.blank && !status.coarsened && !status.link_limited);
  for (int y = 200; y < 400; y += 13)
    for (int x = 340; x < 660; x += 17) CHECK(shows(layer, x, y, expected(x, y)));
  VastmapQuad quad = quad_at(layer, 510, 260);
  CHECK(quad.tile.level == 0 && quad.tile.column == 2 && quad.tile.row == 1);
  CHECK(quad.screen[0][0] == quad.world.left - 340 && quad.screen[2][1] == quad.world.bottom - 200);
  CHECK(quad.uv.left * 256 == quad.source.left && texture_of(quad)->tile.format == VASTMAP_TEXTURE_FORMAT_RGBA);
  stop(&engine);
}

static VastmapMap open_map(const char *path) {
  VastmapMap map;
  OK(vastmap_map_open(path, &map));
  return map;
}

// Opening.

static int32_t read_file(void *user, const char *name, uint64_t offset, void *buffer, size_t capacity, size_t *length) {
  (void)user;
  FILE *file = fopen(name, "rb");
  if (!file) return VASTMAP_NOT_FOUND;
  fseek(file, offset, SEEK_SET);
  *length = fread(buffer, 1, capacity, file);
  bool is_folder = ferror(file);
  fclose(file);
  return is_folder ? VASTMAP_NOT_FOUND : VASTMAP_OK;
}

static int32_t overrun(void *user, const char *name, uint64_t offset, void *buffer, size_t capacity, size_t *length) {
  (void)user, (void)name, (void)offset, (void)buffer;
  *length = capacity + 1;
  return VASTMAP_OK;
}

static void count_closing(void *user) { ++*(int *)user; }

static void a_path_bytes_and_a_reader_give_the_source(void) {
  VastmapMap map = open_map("world");
  VastmapMapInfo info = {.size = sizeof info};
  OK(vastmap_map_info(map, &info));
  CHECK(info.width == WIDTH && info.height == HEIGHT && info.tile_size == 256 && info.gutter == 1 && info.levels == 3);
  CHECK(info.is_opaque && !info.is_pixel_art && info.origin[0] == 0 && info.size == sizeof info);
  check_streams_the_source(map);

  size_t length = 0;
  uint8_t *bytes = malloc(4 << 20);
  OK(read_file(NULL, "world.pmtiles", 0, bytes, 4 << 20, &length));
  CHECK(vastmap_map_from_bytes(bytes, 100, &map) == VASTMAP_CORRUPT);
  CHECK(vastmap_map_from_bytes(bytes, SIZE_MAX, &map) == VASTMAP_LIMIT);
  OK(vastmap_map_from_bytes(bytes, length, &map));
  free(bytes);
  check_streams_the_source(map);

  int closings = 0;
  VastmapReader reader = {.size = sizeof reader, .user = &closings, .read = read_file, .close = count_closing};
  OK(vastmap_map_from_reader(&reader, "world.pmtiles", &map));
  CHECK(closings == 0);
  check_streams_the_source(map);
  OK(vastmap_map_from_reader(&reader, "world", &map));
  check_streams_the_source(map);
  CHECK(vastmap_map_from_reader(&reader, "nowhere", &map) == VASTMAP_NOT_FOUND);
  MISUSE(vastmap_map_from_reader(&reader, NULL, &map), "`name` is null");
  MISUSE(vastmap_map_from_reader(&reader, "world", NULL), "`map` is null");
  reader.read = overrun;
  MISUSE(vastmap_map_from_reader(&reader, "world.pmtiles", &map), "capacity");
  reader.read = NULL;
  MISUSE(vastmap_map_from_reader(&reader, "world", &map), "read` is null");
  CHECK(closings == 7);

  CHECK(vastmap_map_open("nowhere", &map) == VASTMAP_NOT_FOUND && strstr(vastmap_error_message(), "nowhere"));
  MISUSE(vastmap_map_open("w\xF6rld", &map), "UTF-8");
}

// Streaming.

static void a_map_on_disk_is_downloaded_at_once(void) {
  VastmapMap map = open_map("world");
  VastmapDownload download;
  double progress;
  bool is_finished = false;
  OK(vastmap_set_download_cache("user", 1 << 20));
  OK(vastmap_download_begin(map, (VastmapRect){0, 0, WIDTH, HEIGHT}, &download));
  for (int tries = 0; !is_finished; pause_briefly(&tries)) OK(vastmap_download_progress(download, &progress, &is_finished));
  OK(vastmap_download_progress(download, &progress, &is_finished));
  CHECK(progress == 1 && is_finished && access("user", F_OK) != 0);
  OK(vastmap_download_destroy(download));
  MISUSE(vastmap_download_progress(download, &progress, &is_finished), "download");
  OK(vastmap_set_download_cache(NULL, 0));
  OK(vastmap_map_destroy(map));
}

static void views_with_y_up_find_their_centre(void) {
  VastmapView view = view_of(0, 0);
  OK(vastmap_view_y_up(&view, 30, 100, HEIGHT));
  CHECK(view.center[0] == 30 && view.center[1] == 600 && view.zoom == 1);
  view.zoom = 2;
  OK(vastmap_view_from_scroll_offset(&view, -200, -100, HEIGHT));
  CHECK(view.center[0] == (200 + 160) / 2 && view.center[1] == HEIGHT - (100 + 100) / 2);
}

static void layers_wrap_coarsen_preload_and_survive_a_lost_context(void) {
  Engine engine = {0};
  VastmapMap map = open_map("world");
  VastmapLayer layer = start(&engine, map, view_of(0, 300));
  OK(vastmap_layer_set_wrap(layer, true, false));
  sharpen(&engine, layer);
  CHECK(shows(layer, -20, 300, expected(WIDTH - 20, 300)));

  VastmapView far = view_of(600, 590);
  VastmapLayer preloaded;
  OK(vastmap_layer_preload(layer, &far, &preloaded));
  sharpen(&engine, preloaded);
  OK(vastmap_layer_set_view(layer, &far));
  OK(vastmap_streamer_update(engine.streamer));
  CHECK(shows(layer, 600, 590, expected(600, 590)));
  OK(vastmap_layer_remove(preloaded));
  MISUSE(vastmap_layer_remove(preloaded), "no layer's handle");

  VastmapStats stats = {.size = sizeof stats};
  OK(vastmap_streamer_stats(engine.streamer, &stats));
  CHECK(stats.budget == 128 << 20 && (int)stats.textures == engine.live && stats.texture_bytes == stats.textures << 18);
  CHECK(vastmap_streamer_set_budget(engine.streamer, 1) == VASTMAP_LIMIT);
  OK(vastmap_streamer_set_budget(engine.streamer, 8 << 20));

  size_t count;
  OK(vastmap_streamer_clear_textures(engine.streamer));
  OK(vastmap_layer_quad_count(layer, &count));
  CHECK(engine.live == 0 && count == 0);
  OK(vastmap_layer_set_level_bias(layer, 1));
  CHECK(sharpen(&engine, layer).level == 1);
  OK(vastmap_streamer_stats(engine.streamer, &stats));
  CHECK(stats.budget == 8 << 20);

  far.zoom = NAN;
  OK(vastmap_layer_set_view(layer, &far));
  OK(vastmap_streamer_update(engine.streamer));
  OK(vastmap_layer_quad_count(layer, &count));
  CHECK(count == 0);
  OK(vastmap_map_destroy(map));
  stop(&engine);
}

static void compressed_tiles_take_a_quarter(void) {
  VastmapMap map = open_map("world");
  for (uint32_t format = VASTMAP_TEXTURE_FORMAT_BC7; format <= VASTMAP_TEXTURE_FORMAT_ASTC; format++) {
    Engine engine = {0};
    VastmapMap small;
    OK(vastmap_map_compressed(map, format, &small));
    VastmapView view = view_of(100, 100);
    view.zoom = 0.1;
    VastmapLayer layer = start(&engine, small, view);
    sharpen(&engine, layer);
    const VastmapTile *tile = &texture_of(quad_at(layer, 100, 100))->tile;
    CHECK(tile->format == format && tile->length == 256 * 256);
    OK(vastmap_map_destroy(small));
    stop(&engine);
  }
  OK(vastmap_map_destroy(map));
}

static void a_missing_tile_is_an_event_and_a_reload_mends_it(void) {
  Engine engine = {0};
  VastmapMap holed = open_map("holed");
  VastmapLayer layer = start(&engine, holed, view_of(380, 380));
  int seen[3] = {0};
  for (int tries = 0; !seen[VASTMAP_EVENT_KIND_FAILED]; pause_briefly(&tries)) {
    size_t count;
    VastmapEvent event = {.size = sizeof event};
    OK(vastmap_streamer_update(engine.streamer));
    OK(vastmap_streamer_event_count(engine.streamer, &count));
    for (size_t index = 0; index < count; index++) {
      OK(vastmap_streamer_event(engine.streamer, index, &event));
      seen[event.kind]++;
      CHECK(event.layer.id == layer.id);
      if (event.kind == VASTMAP_EVENT_KIND_FAILED)
        CHECK(event.code == VASTMAP_NOT_FOUND && strstr(event.message, "1_1") && event.tile.column == 1);
      else
        CHECK(event.code == VASTMAP_OK && !*event.message);
    }
    MISUSE(vastmap_streamer_event(engine.streamer, count, &event), "`index`");
  }
  CHECK(seen[VASTMAP_EVENT_KIND_LOADED] > 0);

  VastmapSampler sampler;
  VastmapCode code = VASTMAP_OK;
  bool is_loaded;
  OK(vastmap_sampler_create(holed, 0, &sampler));
  for (int tries = 0; code == VASTMAP_OK; pause_briefly(&tries))
    code = vastmap_sampler_keep(sampler, 300, 300, 10, 10, &is_loaded);
  CHECK(code == VASTMAP_NOT_FOUND && !is_loaded && strstr(vastmap_error_message(), "1_1"));
  OK(vastmap_sampler_destroy(sampler));

  VastmapMap whole = open_map("world");
  OK(vastmap_layer_reload(layer, whole));
  sharpen(&engine, layer);
  CHECK(shows(layer, 380, 380, expected(380, 380)));
  OK(vastmap_map_destroy(whole));
  OK(vastmap_map_destroy(holed));
  stop(&engine);
}

// Painting and sampling.

static VastmapColor sample(VastmapSampler sampler, uint32_t x, uint32_t y) {
  bool is_loaded = false;
  for (int tries = 0; !is_loaded; pause_briefly(&tries)) OK(vastmap_sampler_keep(sampler, x, y, 40, 1, &is_loaded));
  VastmapColor color;
  OK(vastmap_sampler_get(sampler, x, y, &color, &is_loaded));
  CHECK(is_loaded);
  return color;
}

static bool is_red(void *calls, VastmapColor color) {
  ++*(int *)calls;
  return is_color(&color, (VastmapColor){255, 0, 0, 255});
}

static void a_canvas_is_drawn_on_streamed_sampled_and_saved(void) {
  const uint8_t red[] = {255, 0, 0, 255, 255, 0, 0, 255};
  VastmapMap world = open_map("world"), painted;
  VastmapCanvas canvas, other;
  VastmapSampler sampler;
  OK(vastmap_canvas_over(world, "overworld", &canvas));
  OK(vastmap_canvas_map(canvas, &painted));
  OK(vastmap_sampler_create(painted, 4 << 20, &sampler));
  Engine engine = {0};
  VastmapLayer layer = start(&engine, painted, view_of(500, 300));

  OK(vastmap_canvas_draw(canvas, red, 2, 1, 520, 300, VASTMAP_BLEND_OVER));
  OK(vastmap_canvas_draw(canvas, red, 1, 2, 500, 300, VASTMAP_BLEND_ERASE));
  OK(vastmap_canvas_draw(canvas, red, 2, 1, INT64_MAX, INT64_MIN, VASTMAP_BLEND_REPLACE));
  OK(vastmap_canvas_draw(canvas, red, 0, 0, 0, 0, VASTMAP_BLEND_REPLACE));
  sharpen(&engine, layer);
  CHECK(shows(layer, 521, 300, (VastmapColor){255, 0, 0, 255}) && shows(layer, 522, 300, expected(522, 300)));
  CHECK(sample(sampler, 500, 300).a == 0);

  int calls = 0;
  VastmapCast cast = {.size = sizeof cast};
  OK(vastmap_sampler_cast(sampler, 510.5, 300.5, 530, 300.5, is_red, &calls, &cast));
  CHECK(cast.kind == VASTMAP_CAST_KIND_HIT && cast.pixel[0] == 520 && cast.point[0] == 520 && cast.color.r == 255);
  CHECK(calls == 11);
  OK(vastmap_sampler_cast(sampler, 500.5, 300.5, 500.5, 310, NULL, NULL, &cast));
  CHECK(cast.kind == VASTMAP_CAST_KIND_HIT && cast.pixel[1] == 302);
  OK(vastmap_sampler_cast(sampler, -50, -50, -10, NAN, NULL, NULL, &cast));
  CHECK(cast.kind == VASTMAP_CAST_KIND_CLEAR);
  OK(vastmap_sampler_cast(sampler, 10, 690, 20, 690, NULL, NULL, &cast));
  CHECK(cast.kind == VASTMAP_CAST_KIND_UNLOADED && cast.pixel[0] == 10);

  OK(vastmap_canvas_save(canvas, "saves/ground"));
  OK(vastmap_canvas_clear(canvas));
  CHECK(sample(sampler, 500, 300).a == 255);
  OK(vastmap_canvas_restore(canvas, "saves/ground"));
  CHECK(sample(sampler, 500, 300).a == 0);
  VastmapRestored restored = {.size = sizeof restored};
  OK(vastmap_canvas_restored(canvas, &restored));
  CHECK(restored.saved_size[0] == WIDTH && restored.shift[1] == 0 && !restored.has_other_base && !restored.has_overhang);
  CHECK(vastmap_canvas_restore(canvas, "saves/none") == VASTMAP_NOT_FOUND);
  MISUSE(vastmap_canvas_restored(canvas, &restored), "no save");
  OK(vastmap_canvas_filled_like(world, (VastmapColor){0}, "cave", &other));
  CHECK(vastmap_canvas_restore(other, "saves/ground") == VASTMAP_REFUSED);
  MISUSE(vastmap_canvas_restored(other, &restored), "no save");
  OK(vastmap_canvas_destroy(other));
  OK(vastmap_canvas_destroy(canvas));
  OK(vastmap_sampler_destroy(sampler));
  OK(vastmap_map_destroy(painted));
  OK(vastmap_map_destroy(world));
  stop(&engine);
}

static uint64_t create_staged_texture(void *user, const VastmapTile *tile) {
  CHECK(tile->filter == VASTMAP_FILTER_NEAREST && !tile->is_data);
  return copy_tile(user, tile);
}

// Updates until a node has an event of this kind.
static VastmapStageEvent wait_for(VastmapStage stage, VastmapNode node, VastmapStageEventKind kind) {
  VastmapStageEvent events[16] = {{.size = sizeof *events}};
  for (int tries = 0;; pause_briefly(&tries)) {
    size_t count;
    OK(vastmap_stage_update(stage));
    OK(vastmap_stage_events(stage, events, 16, &count));
    for (size_t index = 0; index < count; index++) {
      if (events[index].node.id == node.id && events[index].kind == kind) return events[index];
    }
  }
}

static VastmapColor sample_node(VastmapStage stage, VastmapNode node, double x, double y) {
  bool is_loaded = false;
  for (int tries = 0; !is_loaded; pause_briefly(&tries)) {
    OK(vastmap_stage_update(stage));
    OK(vastmap_node_keep(node, (VastmapRect){x - 30, y - 30, x + 30, y + 30}, &is_loaded));
  }
  VastmapColor color;
  OK(vastmap_node_sample(node, x, y, &color, &is_loaded));
  CHECK(is_loaded);
  return color;
}

static void a_stage_opens_draws_paints_samples_and_saves(void) {
  const uint8_t red[] = {255, 0, 0, 255, 255, 0, 0, 255};
  Engine engine = {0};
  VastmapStreamerOptions options = options_for(&engine);
  options.create_texture = create_staged_texture;
  VastmapStage stage;
  OK(vastmap_stage_create(&options, &stage));
  VastmapNodeSettings settings = {.size = sizeof settings, .transform = {1, 0, 0, 1, 100, 0}, .canvas = VASTMAP_CANVAS_MODE_OVER,
                                  .filter = VASTMAP_FILTER_NEAREST, .wrap = {true, false}, .hot_reload = true};
  VastmapNode world, lost, fog;
  OK(vastmap_stage_add(stage, &(VastmapSource){.size = sizeof(VastmapSource), .path = "nowhere"}, NULL, &lost));
  VastmapStageEvent failure = wait_for(stage, lost, VASTMAP_STAGE_EVENT_KIND_FAILED);
  CHECK(failure.code == VASTMAP_NOT_FOUND && strstr(failure.message, "nowhere"));
  OK(vastmap_node_remove(lost));
  MISUSE(vastmap_node_remove(lost), "node");
  MISUSE(vastmap_stage_add(stage, &(VastmapSource){.size = sizeof(VastmapSource)}, NULL, &lost), "one of");

  VastmapMap map;
  OK(vastmap_stage_add(stage, &(VastmapSource){.size = sizeof(VastmapSource), .path = "world"}, &settings, &world));
  CHECK(vastmap_node_map(world, &map) == VASTMAP_UNAVAILABLE);
  OK(vastmap_node_draw(world, red, 2, 1, 621, 300.5, VASTMAP_BLEND_OVER));
  VastmapView view = view_of(600, 300);
  OK(vastmap_stage_set_camera(stage, 7, &view));
  wait_for(stage, world, VASTMAP_STAGE_EVENT_KIND_LOADED);
  OK(vastmap_node_map(world, &map));

  VastmapQuad quads[8] = {{.size = sizeof *quads}};
  size_t count, all;
  OK(vastmap_node_quads(world, 7, NULL, 0, &all));
  OK(vastmap_node_quads(world, 7, quads, 8, &count));
  CHECK(count == all && count == 4 && quads[3].size == sizeof *quads);
  for (size_t index = 0; index < count; index++) {
    const VastmapQuad quad = quads[index];
    const Texture *texture = (Texture *)(uintptr_t)quad.texture;
    CHECK(quad.screen[0][0] == quad.world.left + 100 - 440 && quad.screen[0][1] == quad.world.top - 200);
    CHECK(is_color(texture->data + 4 * (256 * (int)quad.source.top + (int)quad.source.left), expected(quad.world.left, quad.world.top)));
  }

  VastmapNode sky;
  const VastmapNodeSettings still = {.size = sizeof still, .filter = VASTMAP_FILTER_NEAREST, .has_parallax = true, .parallax = {0, 1}};
  OK(vastmap_stage_add(stage, &(VastmapSource){.size = sizeof(VastmapSource), .path = "world"}, &still, &sky));
  wait_for(stage, sky, VASTMAP_STAGE_EVENT_KIND_LOADED);
  double middle[] = {600, 300};
  OK(vastmap_node_to_map(sky, middle));
  CHECK(middle[0] < 400 && middle[1] == 300);
  OK(vastmap_node_remove(sky));

  OK(vastmap_node_reload(world));
  wait_for(stage, world, VASTMAP_STAGE_EVENT_KIND_OPENED);
  CHECK(sample_node(stage, world, 620 + WIDTH, 300).r == 255);
  OK(vastmap_node_draw(world, red, 2, 1, 611, 300.5, VASTMAP_BLEND_OVER));
  int calls = 0;
  VastmapCast cast = {.size = sizeof cast};
  OK(vastmap_node_cast(world, 600.5, 300.5, 640, 300.5, is_red, &calls, &cast));
  CHECK(cast.kind == VASTMAP_CAST_KIND_HIT && cast.pixel[0] == 510 && cast.point[0] == 610);
  VastmapRegion region = {.size = sizeof region};
  OK(vastmap_node_region(world, (VastmapRect){609, 300, 612, 302}, &region));
  CHECK(region.width == 3 && region.height == 2 && is_color(region.pixels, expected(509, 300)) && !memcmp(region.pixels + 4, red, 8));
  OK(vastmap_node_region(world, (VastmapRect){100, 600, 110, 610}, &region));
  CHECK(!region.pixels);

  const void *save;
  size_t length;
  OK(vastmap_node_save(world, &save, &length));
  OK(vastmap_node_clear(world));
  CHECK(sample_node(stage, world, 610, 300).g != 0);
  OK(vastmap_node_set_source(world, &(VastmapSource){.size = sizeof(VastmapSource), .map = map}));
  OK(vastmap_map_destroy(map));
  OK(vastmap_node_restore(world, save, length));
  CHECK(sample_node(stage, world, 610, 300).g == 0);
  VastmapRestored restored = {.size = sizeof restored};
  OK(vastmap_node_restored(world, &restored));
  CHECK(restored.saved_size[0] == WIDTH && !restored.has_other_base);

  OK(vastmap_stage_add(stage, &(VastmapSource){.size = sizeof(VastmapSource), .blank_size = {500, 500}}, &settings, &fog));
  OK(vastmap_node_sample_only(fog));
  settings.canvas = VASTMAP_CANVAS_MODE_FILLED;
  settings.canvas_color.a = 77;
  OK(vastmap_node_set(fog, &settings));
  CHECK(sample_node(stage, fog, 150, 50).a == 77);

  VastmapPreload preload;
  double progress = 0;
  OK(vastmap_stage_preload(stage, 200, 600, &preload));
  for (int tries = 0; progress < 1; pause_briefly(&tries)) {
    OK(vastmap_stage_update(stage));
    OK(vastmap_preload_progress(preload, &progress));
  }
  OK(vastmap_stage_set_camera_matrix(stage, 7, (double[]){1, 0, 0, 1, -40, -500}, 320, 200));
  OK(vastmap_stage_next_update(stage, &progress));
  CHECK(progress == 0);
  OK(vastmap_stage_update(stage));
  VastmapNodeStatus status = {.size = sizeof status};
  OK(vastmap_node_status(world, &status));
  CHECK(status.is_open && status.is_sharp && status.progress == 1);
  OK(vastmap_preload_remove(preload));
  MISUSE(vastmap_preload_remove(preload), "preload");

  VastmapStats stats = {.size = sizeof stats};
  OK(vastmap_stage_set_budget(stage, 8 << 20));
  OK(vastmap_stage_update(stage));
  OK(vastmap_stage_clear_textures(stage));
  OK(vastmap_stage_stats(stage, &stats));
  CHECK(stats.budget == 8 << 20 && engine.live == 0);
  OK(vastmap_stage_preload(stage, 0, 0, &preload));
  OK(vastmap_stage_update(stage));
  OK(vastmap_stage_destroy(stage));
  CHECK(engine.live == 0);
  MISUSE(vastmap_node_status(world, &status), "node");
  check_no_thread_is_left();
}

static uint64_t create_level_texture(void *user, const VastmapTile *tile) {
  CHECK(strcmp(tile->channel, tile->is_data ? "normal" : "") == 0);
  return copy_tile(user, tile);
}

static size_t get_props(VastmapStage stage, VastmapNode node, VastmapQuad props[8]) {
  size_t count;
  props[0].size = sizeof *props;
  OK(vastmap_stage_update(stage));
  OK(vastmap_node_props(node, 0, props, 8, &count));
  return count;
}

static void a_level_gives_its_objects_props_and_channels(void) {
  Engine engine = {0};
  VastmapStreamerOptions options = options_for(&engine);
  options.create_texture = create_level_texture;
  const VastmapNodeSettings settings = {.size = sizeof settings, .transform = {1, 0, 0, 1, 100, 0}, .object_margin = 10};
  VastmapStage stage;
  VastmapNode level;
  uint64_t search;
  OK(vastmap_stage_create(&options, &stage));
  OK(vastmap_stage_add(stage, &(VastmapSource){.size = sizeof(VastmapSource), .path = "glade.pmtiles"}, &settings, &level));
  MISUSE(vastmap_node_find(level, 9, "start", &search), "9 is no VastmapFindBy");
  OK(vastmap_node_find(level, VASTMAP_FIND_BY_NAME, "start", &search));
  const VastmapStageEvent found = wait_for(stage, level, VASTMAP_STAGE_EVENT_KIND_FOUND);
  CHECK(found.search == search && !strcmp(found.object->id, "20") && found.object->shape == VASTMAP_SHAPE_TILE);
  CHECK(found.object->width == 40 && is_color(found.object->pixels, (VastmapColor){0, 200, 255, 255}));

  VastmapView view = view_of(1030, 580);
  OK(vastmap_stage_set_camera(stage, 0, &view));
  const VastmapObject *lamp = wait_for(stage, level, VASTMAP_STAGE_EVENT_KIND_ENTERED).object;
  const VastmapProperty *range, *color, *absent;
  OK(vastmap_object_property(lamp, "range", &range));
  OK(vastmap_object_property(lamp, "color", &color));
  OK(vastmap_object_property(lamp, "rang", &absent));
  MISUSE(vastmap_object_property(NULL, "range", &absent), "`object` is null");
  CHECK(!strcmp(lamp->class_name, "lamp") && lamp->point_count == 1 && !absent);
  CHECK(range->kind == VASTMAP_PROPERTY_KIND_INT && range->integer == 300 && color->color.g == 0xcc);
  double point[2] = {lamp->points[0], lamp->points[1]};
  OK(vastmap_node_to_world(level, point));
  CHECK(point[0] == 900 && point[1] == 500);
  OK(vastmap_node_to_map(level, point));
  CHECK(point[0] == 800);

  VastmapQuad props[8];
  for (int tries = 0; get_props(stage, level, props) < 3;) pause_briefly(&tries);
  CHECK(isinf(props[0].depth) && props[1].depth > 629 && props[1].depth < 630 && props[2].depth > 699);
  CHECK(((Texture *)(uintptr_t)props[1].channels[0])->tile.is_data && !props[1].channels[1]);
  const VastmapRect hero = {1090, 560, 1110, 600};
  for (int tries = 0; get_props(stage, level, props) && props[1].alpha > 0.5; pause_briefly(&tries)) {
    OK(vastmap_node_fade_props(level, hero, 0.5));
  }

  VastmapProp tree = {.size = sizeof tree};
  const void *save;
  size_t count, length;
  OK(vastmap_node_props_in(level, hero, &tree, 1, &count));
  CHECK(count == 1 && tree.foot == 630 && tree.bounds.left == 940);
  OK(vastmap_node_remove_prop(level, tree.id));
  CHECK(get_props(stage, level, props) == 2);
  OK(vastmap_node_save_props(level, &save, &length));
  OK(vastmap_node_restore_props(level, "", 0));
  CHECK(get_props(stage, level, props) == 3);
  OK(vastmap_node_restore_props(level, save, length));
  CHECK(get_props(stage, level, props) == 2);

  view = view_of(1700, 200);
  OK(vastmap_stage_set_camera(stage, 0, &view));
  CHECK(!strcmp(wait_for(stage, level, VASTMAP_STAGE_EVENT_KIND_LEFT).object->id, "10"));
  OK(vastmap_stage_destroy(stage));
  CHECK(engine.live == 0);
}

static void a_filled_canvas_arrives_premultiplied_when_asked(void) {
  Engine engine = {0};
  VastmapStreamerOptions options = options_for(&engine);
  options.alpha = VASTMAP_ALPHA_PREMULTIPLIED;
  VastmapCanvas fog;
  VastmapMap map;
  VastmapLayer layer;
  VastmapView view = view_of(200, 200);
  OK(vastmap_canvas_filled(WIDTH, HEIGHT, (VastmapColor){255, 0, 255, 51}, &fog));
  OK(vastmap_canvas_map(fog, &map));
  OK(vastmap_streamer_create(&options, &engine.streamer));
  OK(vastmap_streamer_add(engine.streamer, map, &layer));
  OK(vastmap_layer_set_view(layer, &view));
  sharpen(&engine, layer);
  CHECK(shows(layer, 200, 200, (VastmapColor){51, 0, 51, 51}) && !texture_of(quad_at(layer, 200, 200))->tile.is_opaque);
  OK(vastmap_canvas_destroy(fog));
  OK(vastmap_map_destroy(map));
  stop(&engine);
}

// Misuse.

static void every_function_refuses_this_handle(uint64_t id) {
  const VastmapMap map = {id};
  const VastmapStreamer streamer = {id};
  const VastmapLayer layer = {id};
  const VastmapCanvas canvas = {id};
  const VastmapSampler sampler = {id};
  VastmapView view = view_of(0, 0);
  bool truth;
  size_t count;
  MISUSE(vastmap_map_compressed(map, 1, &(VastmapMap){0}), "no map's");
  MISUSE(vastmap_map_info(map, &(VastmapMapInfo){.size = sizeof(VastmapMapInfo)}), "no map's");
  MISUSE(vastmap_map_destroy(map), "no map's");
  MISUSE(vastmap_canvas_over(map, NULL, &(VastmapCanvas){0}), "no map's");
  MISUSE(vastmap_sampler_create(map, 0, &(VastmapSampler){0}), "no map's");
  MISUSE(vastmap_streamer_add(streamer, map, &(VastmapLayer){0}), "no streamer's");
  MISUSE(vastmap_streamer_update(streamer), "no streamer's");
  MISUSE(vastmap_streamer_set_budget(streamer, 1 << 30), "no streamer's");
  MISUSE(vastmap_streamer_clear_textures(streamer), "no streamer's");
  MISUSE(vastmap_streamer_stats(streamer, &(VastmapStats){.size = sizeof(VastmapStats)}), "no streamer's");
  MISUSE(vastmap_streamer_event_count(streamer, &count), "no streamer's");
  MISUSE(vastmap_streamer_event(streamer, 0, &(VastmapEvent){.size = sizeof(VastmapEvent)}), "no streamer's");
  MISUSE(vastmap_streamer_destroy(streamer), "no streamer's");
  MISUSE(vastmap_layer_set_view(layer, &view), "no layer's");
  MISUSE(vastmap_layer_set_wrap(layer, true, true), "no layer's");
  MISUSE(vastmap_layer_set_level_bias(layer, 1), "no layer's");
  MISUSE(vastmap_layer_preload(layer, &view, &(VastmapLayer){0}), "no layer's");
  MISUSE(vastmap_layer_reload(layer, map), "no layer's");
  MISUSE(vastmap_layer_status(layer, &(VastmapLayerStatus){.size = sizeof(VastmapLayerStatus)}), "no layer's");
  MISUSE(vastmap_layer_quad_count(layer, &count), "no layer's");
  MISUSE(vastmap_layer_quad(layer, 0, &(VastmapQuad){.size = sizeof(VastmapQuad)}), "no layer's");
  MISUSE(vastmap_layer_remove(layer), "no layer's");
  MISUSE(vastmap_canvas_map(canvas, &(VastmapMap){0}), "no canvas's");
  MISUSE(vastmap_canvas_draw(canvas, (uint8_t[4]){0}, 1, 1, 0, 0, 0), "no canvas's");
  MISUSE(vastmap_canvas_clear(canvas), "no canvas's");
  MISUSE(vastmap_canvas_save(canvas, "saves/stale"), "no canvas's");
  MISUSE(vastmap_canvas_restore(canvas, "saves/stale"), "no canvas's");
  MISUSE(vastmap_canvas_destroy(canvas), "no canvas's");
  MISUSE(vastmap_sampler_keep(sampler, 0, 0, 1, 1, &truth), "no sampler's");
  MISUSE(vastmap_sampler_get(sampler, 0, 0, &(VastmapColor){0}, &truth), "no sampler's");
  MISUSE(vastmap_sampler_cast(sampler, 0, 0, 1, 1, NULL, NULL, &(VastmapCast){.size = sizeof(VastmapCast)}), "no sampler's");
  MISUSE(vastmap_sampler_destroy(sampler), "no sampler's");
}

static void null_wrong_and_stale_arguments_are_errors(void) {
  Engine engine = {0};
  VastmapView view = view_of(500, 300);
  VastmapMap map = open_map("world"), unmade = {0};
  VastmapLayer layer = start(&engine, map, view);
  VastmapStreamer streamer = engine.streamer;
  VastmapStreamerOptions options = options_for(&engine);
  VastmapCanvas canvas;
  VastmapSampler sampler;
  bool truth;
  OK(vastmap_canvas_over(map, NULL, &canvas));
  OK(vastmap_sampler_create(map, 0, &sampler));
  OK(vastmap_streamer_update(streamer));

  MISUSE(vastmap_map_open(NULL, &unmade), "`path` is null");
  MISUSE(vastmap_map_open("world", NULL), "`map` is null");
  MISUSE(vastmap_map_from_bytes(NULL, 10, &unmade), "`bytes` is null");
  MISUSE(vastmap_map_from_bytes("", 0, NULL), "`map` is null");
  MISUSE(vastmap_map_from_reader(NULL, "world", &unmade), "`reader` is null");
  MISUSE(vastmap_map_compressed(map, 1, NULL), "`compressed` is null");
  MISUSE(vastmap_map_info(map, NULL), "`info` is null");
  MISUSE(vastmap_view_y_up(NULL, 0, 0, 1), "`view` is null");
  MISUSE(vastmap_view_from_scroll_offset(NULL, 0, 0, 1), "`view` is null");
  MISUSE(vastmap_streamer_create(NULL, &streamer), "`options` is null");
  MISUSE(vastmap_streamer_create(&options, NULL), "`streamer` is null");
  MISUSE(vastmap_streamer_add(streamer, map, NULL), "`layer` is null");
  MISUSE(vastmap_streamer_stats(streamer, NULL), "`stats` is null");
  MISUSE(vastmap_streamer_event_count(streamer, NULL), "`count` is null");
  MISUSE(vastmap_streamer_event(streamer, 0, NULL), "`event` is null");
  MISUSE(vastmap_layer_set_view(layer, NULL), "`view` is null");
  MISUSE(vastmap_layer_preload(layer, NULL, &layer), "`view` is null");
  MISUSE(vastmap_layer_preload(layer, &view, NULL), "`preloaded` is null");
  MISUSE(vastmap_layer_status(layer, NULL), "`status` is null");
  MISUSE(vastmap_layer_quad_count(layer, NULL), "`count` is null");
  MISUSE(vastmap_layer_quad(layer, 0, NULL), "`quad` is null");
  MISUSE(vastmap_canvas_filled(1, 1, (VastmapColor){0}, NULL), "`canvas` is null");
  MISUSE(vastmap_canvas_over(map, NULL, NULL), "`canvas` is null");
  MISUSE(vastmap_canvas_map(canvas, NULL), "`map` is null");
  MISUSE(vastmap_canvas_draw(canvas, NULL, 1, 1, 0, 0, 0), "`pixels` is null");
  MISUSE(vastmap_canvas_save(canvas, NULL), "`path` is null");
  MISUSE(vastmap_canvas_restore(canvas, NULL), "`path` is null");
  MISUSE(vastmap_sampler_create(map, 0, NULL), "`sampler` is null");
  MISUSE(vastmap_sampler_keep(sampler, 0, 0, 1, 1, NULL), "`is_loaded` is null");
  MISUSE(vastmap_sampler_get(sampler, 0, 0, NULL, &truth), "`color` is null");
  MISUSE(vastmap_sampler_get(sampler, 0, 0, &(VastmapColor){0}, NULL), "`is_loaded` is null");
  MISUSE(vastmap_sampler_cast(sampler, 0, 0, 1, 1, NULL, NULL, NULL), "`cast` is null");

  MISUSE(vastmap_map_compressed(map, 9, &unmade), "9 is no VastmapTextureFormat");
  MISUSE(vastmap_canvas_draw(canvas, (uint8_t[4]){0}, 1, 1, 0, 0, 9), "9 is no VastmapBlend");
  MISUSE(vastmap_canvas_draw(canvas, (uint8_t[4]){0}, UINT32_MAX, UINT32_MAX, 0, 0, 0), "no stamp");
  CHECK(vastmap_canvas_filled(0, 10, (VastmapColor){0}, &canvas) != VASTMAP_OK);
  OK(vastmap_sampler_keep(sampler, UINT32_MAX, UINT32_MAX, UINT32_MAX, UINT32_MAX, &truth));
  MISUSE(vastmap_streamer_add(streamer, unmade, &layer), "no map's");
  MISUSE(vastmap_layer_reload(layer, (VastmapMap){canvas.id}), "no map's");
  MISUSE(vastmap_layer_quad(layer, 1000, &(VastmapQuad){.size = sizeof(VastmapQuad)}), "`index`");
  options.alpha = 9;
  MISUSE(vastmap_streamer_create(&options, &streamer), "9 is no VastmapAlpha");
  options.release_texture = NULL;
  MISUSE(vastmap_streamer_create(&options, &streamer), "release_texture` is null");
  MISUSE(vastmap_layer_status(layer, &(VastmapLayerStatus){0}), "`status->size` is 0");

  // A program that was built against a later header.
  struct { VastmapStats stats; uint64_t later; } grown = {.stats.size = sizeof grown, .later = 77};
  OK(vastmap_streamer_stats(streamer, &grown.stats));
  CHECK(grown.stats.budget == 128 << 20 && grown.stats.size == sizeof grown && grown.later == 77);
  struct { VastmapView view; uint64_t later; } grown_view = {.view.size = sizeof grown_view};
  CHECK(vastmap_layer_set_view(layer, &grown_view.view) == VASTMAP_UNSUPPORTED);

  OK(vastmap_sampler_destroy(sampler));
  OK(vastmap_canvas_destroy(canvas));
  OK(vastmap_map_destroy(map));
  stop(&engine);
  const uint64_t stale[] = {0, UINT64_MAX, map.id, streamer.id, layer.id, canvas.id, sampler.id};
  for (size_t index = 0; index < sizeof stale / sizeof *stale; index++) every_function_refuses_this_handle(stale[index]);
}

static uint64_t create_any_texture(void *user, const VastmapTile *tile) { return copy_tile(user, tile); }

static void solid_ground_stops_bodies_sight_and_paths(void) {
  Engine engine = {0};
  VastmapStreamerOptions options = options_for(&engine);
  options.create_texture = create_any_texture;
  const VastmapNodeSettings settings = {.size = sizeof settings, .canvas = VASTMAP_CANVAS_MODE_OVER, .outlines = true};
  VastmapStage stage;
  VastmapNode yard;
  uint64_t search, dropped;
  bool truth = false;
  OK(vastmap_stage_create(&options, &stage));
  OK(vastmap_stage_add(stage, &(VastmapSource){.size = sizeof(VastmapSource), .path = "yard.pmtiles"}, &settings, &yard));
  OK(vastmap_node_find_path(yard, 1, 1, 9, 9, 0, &dropped));
  OK(vastmap_node_drop_path(yard, dropped));
  OK(vastmap_node_find_path(yard, 420, 400, 560, 400, 4, &search));
  const VastmapStageEvent found = wait_for(stage, yard, VASTMAP_STAGE_EVENT_KIND_PATH);
  CHECK(found.search == search && found.path->arrives && found.path->points.count > 2);
  CHECK(found.path->points.coordinates[0] == 420 && found.path->points.coordinates[3] < 300);

  OK(vastmap_node_keep_solid(yard, (VastmapRect){490, 600, 500, 610}, NULL));
  VastmapView view = view_of(400, 600);
  OK(vastmap_stage_set_camera(stage, 0, &view));
  const VastmapOutline *outline = wait_for(stage, yard, VASTMAP_STAGE_EVENT_KIND_OUTLINE_ADDED).outline;
  CHECK(outline->chain_count > 0 && outline->chains[0].count > 1 && outline->polygons[0].outer.count > 2);
  CHECK(outline->polygons[0].outer.coordinates[0] >= outline->bounds.left && outline->polygons[0].hole_count == 0);
  for (int tries = 0; !truth; pause_briefly(&tries)) {
    OK(vastmap_stage_update(stage));
    OK(vastmap_node_keep_solid(yard, (VastmapRect){200, 200, 700, 700}, &truth));
  }

  VastmapBody body = {.size = sizeof body, .x = 420, .y = 400, .radius = 10};
  OK(vastmap_node_slide(yard, &body, 200, 20));
  CHECK(fabs(body.x - 490) < 0.1 && fabs(body.y - 420) < 0.1 && body.normal[0] == -1);
  OK(vastmap_node_sees(yard, 420, 400, 560, 400, &truth));
  CHECK(!truth);
  OK(vastmap_node_is_solid(yard, 502, 400, &truth));
  CHECK(truth);
  OK(vastmap_node_is_solid(yard, 420, 400, &truth));
  CHECK(!truth);
  VastmapPoints seen;
  OK(vastmap_node_sight(yard, 420, 400, 100, &seen));
  CHECK(seen.count > 8);
  for (size_t index = 0; index < seen.count; index++) CHECK(seen.coordinates[2 * index] < 500.01);
  OK(vastmap_node_draw_polygon(yard, seen, (VastmapColor){0, 0, 0, 99}, VASTMAP_BLEND_OVER));
  MISUSE(vastmap_node_draw_polygon(yard, (VastmapPoints){NULL, 3}, (VastmapColor){0}, 0), "is null");
  MISUSE(vastmap_node_slide(yard, NULL, 0, 0), "`body` is null");

  uint8_t door[60 * 4];
  memset(door, 255, sizeof door);
  OK(vastmap_node_draw_solid(yard, door, 1, 60, 510, 270, VASTMAP_BLEND_OVER));
  CHECK(wait_for(stage, yard, VASTMAP_STAGE_EVENT_KIND_PATH_CUT).search == search);
  OK(vastmap_stage_destroy(stage));
}

static void *run_all(void *unused) {
  CHECK(!*vastmap_error_message());
  a_path_bytes_and_a_reader_give_the_source();
  a_map_on_disk_is_downloaded_at_once();
  views_with_y_up_find_their_centre();
  layers_wrap_coarsen_preload_and_survive_a_lost_context();
  compressed_tiles_take_a_quarter();
  a_missing_tile_is_an_event_and_a_reload_mends_it();
  a_canvas_is_drawn_on_streamed_sampled_and_saved();
  a_stage_opens_draws_paints_samples_and_saves();
  a_level_gives_its_objects_props_and_channels();
  solid_ground_stops_bodies_sight_and_paths();
  a_filled_canvas_arrives_premultiplied_when_asked();
  null_wrong_and_stale_arguments_are_errors();
  return unused;
}

// A thread's own storage is freed when it ends, but not when the process does. So the main thread calls nothing.
int main(int argc, char **argv) {
  pthread_t thread;
  CHECK(argc == 2 && chdir(argv[1]) == 0);
  CHECK(pthread_create(&thread, NULL, run_all, NULL) == 0 && pthread_join(thread, NULL) == 0);
  return EXIT_SUCCESS;
}
