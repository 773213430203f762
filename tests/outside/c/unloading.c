// Usage: unloading LIBRARY MAP ROUNDS
// Loads the library, streams, destroys everything with loads under way and unloads it, again and again.

#define _GNU_SOURCE
#include <assert.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>
#include <vastmap.h>

#define CALL(function, ...) assert(((__typeof__(&function))dlsym(library, #function))(__VA_ARGS__) == VASTMAP_OK)

static const char *library_path;
static const char *map_path;

static uint64_t create_texture(void *user, const VastmapTile *tile) {
  (void)user, (void)tile;
  return (uintptr_t)malloc(1);
}

static void release_texture(void *user, uint64_t texture) {
  (void)user;
  free((void *)(uintptr_t)texture);
}

static void *play(void *library) {
  const VastmapStreamerOptions options = {
      .size = sizeof options, .create_texture = create_texture, .release_texture = release_texture};
  const VastmapView view = {.size = sizeof view, .center = {500, 350}, .zoom = 1, .viewport = {960, 640}};
  const uint8_t stamp[] = {1, 2, 3, 200};
  VastmapMap world, painted;
  VastmapCanvas canvas;
  VastmapStreamer streamer;
  VastmapLayer layer;
  VastmapSampler sampler;
  bool is_loaded;
  CALL(vastmap_map_open, map_path, &world);
  CALL(vastmap_canvas_over, world, NULL, &canvas);
  CALL(vastmap_canvas_map, canvas, &painted);
  CALL(vastmap_sampler_create, world, 1 << 20, &sampler);
  CALL(vastmap_streamer_create, &options, &streamer);
  CALL(vastmap_streamer_add, streamer, painted, &layer);
  CALL(vastmap_layer_set_view, layer, &view);
  for (int frame = 0; frame < 5; frame++) {
    CALL(vastmap_canvas_draw, canvas, stamp, 1, 1, 100 * frame, 300, VASTMAP_BLEND_OVER);
    CALL(vastmap_sampler_keep, sampler, 200 * frame, 0, 10, 10, &is_loaded);
    CALL(vastmap_streamer_update, streamer);
    usleep(rand() % 2000);
  }
  CALL(vastmap_streamer_destroy, streamer);
  CALL(vastmap_sampler_destroy, sampler);
  CALL(vastmap_canvas_destroy, canvas);
  CALL(vastmap_map_destroy, painted);
  CALL(vastmap_map_destroy, world);
  return NULL;
}

static void *load(void) {
  void *library = dlopen(library_path, RTLD_NOW);
  assert(library);
  return library;
}

static void *play_and_unload_before_the_thread_ends(void *library) {
  play(library);
  assert(dlclose(library) == 0);
  return NULL;
}

static void on_a_thread(void *(*work)(void *), void *library) {
  pthread_t thread;
  assert(pthread_create(&thread, NULL, work, library) == 0 && pthread_join(thread, NULL) == 0);
}

int main(int argc, char **argv) {
  assert(argc == 4);
  library_path = argv[1];
  map_path = argv[2];
  for (int round = 0; round < atoi(argv[3]); round++) {
    on_a_thread(play_and_unload_before_the_thread_ends, load());
    // glibc keeps a library mapped while a thread that has called it lives, so this is the unloading that counts.
    void *library = load();
    on_a_thread(play, library);
    assert(dlclose(library) == 0);
    assert(!dlopen(library_path, RTLD_NOW | RTLD_NOLOAD));
  }
  return EXIT_SUCCESS;
}
