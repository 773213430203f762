// vastmap: streams a 2D game map that is one huge picture. docs/c.md is the manual.
//
// - Every function returns VASTMAP_OK, or a code that vastmap_error_message() explains. A null pointer, unless it is
//   called optional, and a handle that is zero, destroyed or of another kind are VASTMAP_USAGE.
// - A struct that begins with `size` may grow. Zero it and set `size` to its sizeof before you pass it, in or out.
// - A map may be used from any number of threads. Any other handle takes one call at a time, from any thread; a call
//   that overlaps another, as from a callback, is VASTMAP_USAGE. A layer counts as its streamer, and a node or a
//   preload as its stage.
// - Text is UTF-8. Map coordinates are full-resolution pixels, with y down. A callback must not throw or longjmp.
// - Once every handle is destroyed, no thread or memory of the library is left, and it may be unloaded.
//
// Generated from the Rust source: `VASTMAP_WRITE_HEADER=1 cargo test -p vastmap-c`.

#ifndef VASTMAP_H
#define VASTMAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// How a call ended. A later version may add codes.
typedef enum {
  // It worked.
  VASTMAP_OK = 0,
  // An argument is wrong: change the call.
  VASTMAP_USAGE = 1,
  // A file or tile does not exist.
  VASTMAP_NOT_FOUND = 2,
  // The data is damaged or cut short.
  VASTMAP_CORRUPT = 3,
  // The data may be sound, but vastmap does not read its kind.
  VASTMAP_UNSUPPORTED = 4,
  // The work needs more memory than it is allowed.
  VASTMAP_LIMIT = 5,
  // Access was denied, or a save carries another canvas's name.
  VASTMAP_REFUSED = 6,
  // A disk or network failed, or is busy. The same call may work later.
  VASTMAP_UNAVAILABLE = 7,
  // A fault in vastmap. Destroy the handle, and please report it.
  VASTMAP_INTERNAL = 8,
  // Another version of the map has taken the place of the one that is open: open it again.
  VASTMAP_REPLACED = 9,
} VastmapCode;

// How a tile's bytes hold its texels.
typedef enum {
  // Tightly packed RGBA8 rows, the top row first.
  VASTMAP_TEXTURE_FORMAT_RGBA = 0,
  // BC7 (BPTC), for desktops: 16 bytes for each block of 4×4.
  VASTMAP_TEXTURE_FORMAT_BC7 = 1,
  // ASTC 4×4, for phones: the same size.
  VASTMAP_TEXTURE_FORMAT_ASTC = 2,
} VastmapTextureFormat;

// How a texture is sampled.
typedef enum {
  // As the map was sliced.
  VASTMAP_FILTER_AS_SLICED = 0,
  // Smoothly.
  VASTMAP_FILTER_LINEAR = 1,
  // With hard pixel edges.
  VASTMAP_FILTER_NEAREST = 2,
} VastmapFilter;

// What happened to a tile. A later version may add kinds.
typedef enum {
  // It became resident.
  VASTMAP_EVENT_KIND_LOADED = 0,
  // It was evicted.
  VASTMAP_EVENT_KIND_EVICTED = 1,
  // It failed to load. Retries that fail in the same way are not reported again.
  VASTMAP_EVENT_KIND_FAILED = 2,
} VastmapEventKind;

// What a ray met.
typedef enum {
  // No pixel that meets the test.
  VASTMAP_CAST_KIND_CLEAR = 0,
  // A pixel that meets the test.
  VASTMAP_CAST_KIND_HIT = 1,
  // A pixel that is not loaded, before any such.
  VASTMAP_CAST_KIND_UNLOADED = 2,
} VastmapCastKind;

// The form of an object. A later version may add some.
typedef enum {
  // One point.
  VASTMAP_SHAPE_POINT = 0,
  // Its box.
  VASTMAP_SHAPE_RECTANGLE = 1,
  // The ellipse within its box.
  VASTMAP_SHAPE_ELLIPSE = 2,
  // A rectangle whose shorter sides are half circles.
  VASTMAP_SHAPE_CAPSULE = 3,
  // A closed line.
  VASTMAP_SHAPE_POLYGON = 4,
  // An open line.
  VASTMAP_SHAPE_POLYLINE = 5,
  // A picture in its box.
  VASTMAP_SHAPE_TILE = 6,
  // Its words are its property `text`.
  VASTMAP_SHAPE_TEXT = 7,
} VastmapShape;

// Which field of a property has its value. The others are zero, and `text` is "".
typedef enum {
  // None: it is not set.
  VASTMAP_PROPERTY_KIND_NULL = 0,
  // `integer`, as 0 or 1.
  VASTMAP_PROPERTY_KIND_BOOL = 1,
  // `integer`, and `number` too.
  VASTMAP_PROPERTY_KIND_INT = 2,
  // `number`.
  VASTMAP_PROPERTY_KIND_FLOAT = 3,
  // `text`.
  VASTMAP_PROPERTY_KIND_STRING = 4,
  // `color`.
  VASTMAP_PROPERTY_KIND_COLOR = 5,
  // `text` is a path, as the editor has it.
  VASTMAP_PROPERTY_KIND_FILE = 6,
  // `text` is another object's id.
  VASTMAP_PROPERTY_KIND_OBJECT = 7,
  // `point`, in map pixels.
  VASTMAP_PROPERTY_KIND_POINT = 8,
  // `members`, without names.
  VASTMAP_PROPERTY_KIND_LIST = 9,
  // `members`.
  VASTMAP_PROPERTY_KIND_CLASS = 10,
} VastmapPropertyKind;

// What happened to a node. A later version may add kinds.
typedef enum {
  // Its map is open. This comes again for each new version.
  VASTMAP_STAGE_EVENT_KIND_OPENED = 0,
  // Nothing is left to wait for. This comes whenever its progress has returned to 1, and after each teleport.
  VASTMAP_STAGE_EVENT_KIND_LOADED = 1,
  // It did not open, a tile did not load, its canvas refused something, or what is kept does not fit.
  VASTMAP_STAGE_EVENT_KIND_FAILED = 2,
  // Its developer should read the message.
  VASTMAP_STAGE_EVENT_KIND_WARNING = 3,
  // An object has come near a camera's view: spawn it. It does not come again until it has left.
  VASTMAP_STAGE_EVENT_KIND_ENTERED = 4,
  // An object that had entered is far from every camera now, or a patch has changed or removed it.
  VASTMAP_STAGE_EVENT_KIND_LEFT = 5,
  // A search has found an object.
  VASTMAP_STAGE_EVENT_KIND_FOUND = 6,
  // A search has given all its objects, or has failed.
  VASTMAP_STAGE_EVENT_KIND_SEARCH_ENDED = 7,
  // A piece of the solid ground is kept now: make a collider of it.
  VASTMAP_STAGE_EVENT_KIND_OUTLINE_ADDED = 8,
  // An outline that was added is no longer kept, or has changed.
  VASTMAP_STAGE_EVENT_KIND_OUTLINE_REMOVED = 9,
  // The search for a path has ended, or has failed.
  VASTMAP_STAGE_EVENT_KIND_PATH = 10,
  // A wall has come to cross a path that was given, or the map was patched: ask again.
  VASTMAP_STAGE_EVENT_KIND_PATH_CUT = 11,
} VastmapStageEventKind;

// How colour and alpha are stored in a tile.
typedef enum {
  // Colour is independent of alpha.
  VASTMAP_ALPHA_STRAIGHT = 0,
  // The sRGB bytes are multiplied by alpha.
  VASTMAP_ALPHA_PREMULTIPLIED = 1,
  // Colour is multiplied by alpha in linear light, for sRGB texture formats.
  VASTMAP_ALPHA_PREMULTIPLIED_LINEAR = 2,
  // Straight, and the transparent texels around a shape have its colour, so that filtering leaves no grey outline.
  VASTMAP_ALPHA_SPREAD = 3,
} VastmapAlpha;

// How a stamp meets what is on a canvas.
typedef enum {
  // Lays the stamp on it.
  VASTMAP_BLEND_OVER = 0,
  // Takes as much of its alpha away as the stamp has.
  VASTMAP_BLEND_ERASE = 1,
  // Puts the stamp's pixels in its place, the transparent ones too.
  VASTMAP_BLEND_REPLACE = 2,
} VastmapBlend;

// Whether a node can be drawn on, and what it begins as.
typedef enum {
  // It cannot.
  VASTMAP_CANVAS_MODE_NONE = 0,
  // It shows the map until it is drawn on.
  VASTMAP_CANVAS_MODE_OVER = 1,
  // It has the map's size and one colour.
  VASTMAP_CANVAS_MODE_FILLED = 2,
} VastmapCanvasMode;

// What objects are looked for by.
typedef enum {
  // Their name.
  VASTMAP_FIND_BY_NAME = 0,
  // Tiled's class, or LDtk's entity.
  VASTMAP_FIND_BY_CLASS = 1,
  // The id that another object's property has.
  VASTMAP_FIND_BY_ID = 2,
} VastmapFindBy;

// An open map.
typedef struct {
  uint64_t id;
} VastmapMap;

// A rectangle given by its edges, with y down.
typedef struct {
  double left;
  double top;
  double right;
  double bottom;
} VastmapRect;

// A region of a map on its way into the cache.
typedef struct {
  uint64_t id;
} VastmapDownload;

// Reads from a pak file, an APK or an engine's asset system.
typedef struct {
  size_t size;
  // Passed to both callbacks.
  void *user;
  // Reads `capacity` bytes at `offset` of the file `name` into `buffer`, fewer only where the file ends, and sets
  // `length`. It is called from many threads at once. Returns VASTMAP_OK, VASTMAP_NOT_FOUND when there is no such
  // file, VASTMAP_UNAVAILABLE to be asked again later, or another code to give the tile up.
  int32_t (*read)(void *user, const char *name, uint64_t offset, void *buffer, size_t capacity, size_t *length);
  // Optional. Called once, from any thread, when nothing will be read any more: also when the map did not open.
  void (*close)(void *user);
} VastmapReader;

// A map's size and grid.
typedef struct {
  size_t size;
  // In pixels.
  uint32_t width;
  uint32_t height;
  // The side of every texture, in texels.
  uint32_t tile_size;
  // The neighbours' texels on each side of a tile. With none, a filtered map shows seams.
  uint32_t gutter;
  uint32_t levels;
  // Whether it is known to have no transparency.
  bool is_opaque;
  // Whether it was sliced with `--filter nearest`, and is best drawn that way too.
  bool is_pixel_art;
  // The pixel at which Tiled's (0, 0) lies.
  int64_t origin[2];
} VastmapMapInfo;

// What a camera sees. One whose zoom or viewport is not positive, or with a number that is not finite, sees nothing.
typedef struct {
  size_t size;
  // The map point in the middle of the viewport.
  double center[2];
  // Physical screen pixels per map pixel.
  double zoom;
  // Width and height in physical pixels.
  uint32_t viewport[2];
  // The camera's clockwise turn in radians.
  double rotation;
} VastmapView;

// One map seen by one camera, in a streamer.
typedef struct {
  uint64_t id;
} VastmapLayer;

// A layer's state after the last update.
typedef struct {
  size_t size;
  // The share of the view's tiles that are loaded or have failed for good, from 0 to 1. End a loading screen at 1.
  double progress;
  // The level that is loaded.
  uint32_t level;
  // Whether all of the view is drawn from current tiles of the level that it asks for.
  bool sharp;
  // Whether some of the map in view is drawn from nothing.
  bool blank;
  // Whether the budget made it coarser than the view asks.
  bool coarsened;
  // Whether the link did, since it cannot carry more at the camera's speed.
  bool link_limited;
} VastmapLayerStatus;

// One tile's place: level 0 is full resolution, and row 0 is the top.
typedef struct {
  uint32_t level;
  uint32_t column;
  uint32_t row;
} VastmapTileId;

// A textured rectangle to draw. A layer's quads never overlap, and neighbours share their edges exactly.
typedef struct {
  size_t size;
  // What `create_texture` returned.
  uint64_t texture;
  // The tile that it is drawn from: a coarser or finer one while the right one loads.
  VastmapTileId tile;
  // The part of the texture to draw, in texels.
  VastmapRect source;
  // The same from 0 to 1, with v down.
  VastmapRect uv;
  // Where it lies in map pixels. With y up, its bottom is at the map's height less `world.bottom`.
  VastmapRect world;
  // Where `world`'s corners lie on the screen, clockwise from its top left, with y down.
  float screen[4][2];
  // The textures of its map's channels, in the order in which they were sliced, and then zeros. They are laid out as `texture` is.
  uint64_t channels[7];
  // For an upright prop, the map's y to sort it by. For all else, minus infinity.
  double depth;
  // What to multiply its alpha by: less than 1 for a prop that is faded.
  float alpha;
} VastmapQuad;

// A square tile, to be made into a texture with clamped edges and no mipmaps. It is valid during the callback.
typedef struct {
  size_t size;
  const uint8_t *data;
  // The number of bytes at `data`.
  size_t length;
  uint32_t width;
  uint32_t height;
  VastmapTextureFormat format;
  // Whether it can be drawn without blending.
  bool is_opaque;
  // How to sample it: nearest for pixel art, unless a node's settings say otherwise. It is never VASTMAP_FILTER_AS_SLICED.
  VastmapFilter filter;
  // Whether it holds data, which is straight whatever the options say, and must not be given an sRGB format.
  bool is_data;
  // The name of the channel that it is, or "" for the picture.
  const char *channel;
} VastmapTile;

// Makes a texture and returns a number for it, such as a GL name or a pointer. Zero is a failure: the streamer then
// releases what no view wants, and tries again.
typedef uint64_t (*VastmapCreateTexture)(void *user, const VastmapTile *tile);

// Takes back a texture that no quad uses any more.
typedef void (*VastmapReleaseTexture)(void *user, uint64_t texture);

// How to make a streamer or a stage. The callbacks run on the calling thread, inside update, clear_textures and destroy.
typedef struct {
  size_t size;
  // The most bytes that textures, decoded tiles and loads in flight take together. Zero means 128 MiB.
  uint64_t budget;
  // A VastmapAlpha.
  uint32_t alpha;
  // Passed to both callbacks.
  void *user;
  VastmapCreateTexture create_texture;
  VastmapReleaseTexture release_texture;
} VastmapStreamerOptions;

// Keeps the tiles that the cameras see, and are about to see, as the game's textures.
typedef struct {
  uint64_t id;
} VastmapStreamer;

// A streamer's state after its last update, and its totals.
typedef struct {
  size_t size;
  // The limit on `bytes`.
  uint64_t budget;
  // What textures, decoded tiles and loads in flight take.
  uint64_t bytes;
  // The most that `bytes` has been.
  uint64_t peak_bytes;
  // The part of `bytes` that is textures.
  uint64_t texture_bytes;
  uint64_t textures;
  // The tiles that are on their way.
  uint64_t loading;
  // The tiles whose last load failed.
  uint64_t failed;
  // Total: tiles that became resident.
  uint64_t tiles_loaded;
  // Total: tiles evicted.
  uint64_t evictions;
  // Total: loads cancelled.
  uint64_t cancellations;
} VastmapStats;

// Something that happened to a tile in the last update.
typedef struct {
  size_t size;
  VastmapEventKind kind;
  // The oldest layer of the tile's map, or zero if none is left.
  VastmapLayer layer;
  VastmapTileId tile;
  // Why it failed. With VASTMAP_UNAVAILABLE it is tried again.
  VastmapCode code;
  // The failure in words, or "". It is valid until the streamer is next updated, or destroyed.
  const char *message;
} VastmapEvent;

// An sRGB colour with straight alpha.
typedef struct {
  uint8_t r;
  uint8_t g;
  uint8_t b;
  uint8_t a;
} VastmapColor;

// A map to draw on: fog of war, decals, destructible ground.
typedef struct {
  uint64_t id;
} VastmapCanvas;

// How a canvas differs from the one that a save was made on.
typedef struct {
  size_t size;
  // How far the map's origin has moved since, in pixels. What was drawn has moved with it.
  int64_t shift[2];
  // The width and height of the canvas that was saved.
  uint32_t saved_size[2];
  // Whether the base map's tiles, or the fill, are not known to be the same.
  bool has_other_base;
  // Whether some of what was drawn lies off this map. It is not shown, and stays in later saves.
  bool has_overhang;
} VastmapRestored;

// Answers pixel queries from level 0 of a map, exactly as it is stored.
typedef struct {
  uint64_t id;
} VastmapSampler;

// Whether a pixel stops a ray.
typedef bool (*VastmapPixelTest)(void *user, VastmapColor color);

// Where a ray ended.
typedef struct {
  size_t size;
  VastmapCastKind kind;
  // The column and row, unless the ray is clear.
  uint32_t pixel[2];
  // A hit's colour.
  VastmapColor color;
  // Where the ray enters a hit. For a node it is in the world, and is also given for a pixel that is not loaded.
  double point[2];
} VastmapCast;

// One map on a stage.
typedef struct {
  uint64_t id;
} VastmapNode;

// A cut-out that an actor passes behind and before. Its places are map pixels.
typedef struct {
  size_t size;
  // It stays the same over a patch.
  uint64_t id;
  VastmapRect bounds;
  // The y at which it stands.
  double foot;
  // Whether it lies on the ground, under every actor, as an animated tile does.
  bool is_flat;
} VastmapProp;

// How a node lies on its stage. Zero is the default of every field.
typedef struct {
  size_t size;
  // {a, b, c, d, x0, y0} takes the pixel (x, y), counted from the anchor, to (a x + c y + x0, b x + d y + y0) in the world. All
  // zeros make a pixel a unit from the origin.
  double transform[6];
  // The point of the map that the transform places, with the map's size as 1.
  double anchor[2];
  // With `has_parallax`, how fast it scrolls as a camera moves: 1 with the world, 0.5 half as fast, 0 not at all.
  double parallax[2];
  bool has_parallax;
  // The most bytes of the stage's budget that its tiles take, and its kept pixels.
  uint64_t budget;
  uint64_t sampler_budget;
  // A VastmapTextureFormat, a VastmapFilter and a VastmapCanvasMode.
  uint32_t format;
  uint32_t filter;
  uint32_t canvas;
  // The colour of a filled canvas.
  VastmapColor canvas_color;
  // Optional. The canvas refuses a save that carries another.
  const char *canvas_name;
  // Whether it repeats without end in x and in y, for cameras, sampling and painting alike.
  bool wrap[2];
  // Whether its files on disk are watched, so that a new slice is shown at once.
  bool hot_reload;
  // An object enters within this many map pixels of a camera's view, and leaves beyond twice that. The default is 256.
  double object_margin;
  // Whether its solid ground comes as outlines in the events, around the cameras and what vastmap_node_keep_solid keeps.
  bool outlines;
} VastmapNodeSettings;

// What a node shows: a path, an open map or a blank size.
typedef struct {
  size_t size;
  // As for vastmap_map_open, or the name for `reader`. It is opened in the background, and again after a patch.
  const char *path;
  // Optional. Its `close` is called once the stage has finished with it.
  const VastmapReader *reader;
  VastmapMap map;
  // The width and height of a transparent map, for a canvas that has no picture under it.
  uint32_t blank_size[2];
} VastmapSource;

// How a node stands.
typedef struct {
  size_t size;
  // The share of the tiles in view that are loaded or have failed for good, from 0 to 1. End a loading screen at 1, which it
  // reaches also when the map cannot be opened or the budget is short.
  double progress;
  // Whether its map is open.
  bool is_open;
  // Whether every camera had all its tiles at the last update.
  bool is_sharp;
} VastmapNodeStatus;

// A region of a node's map.
typedef struct {
  size_t size;
  // Tightly packed RGBA8 rows, or null if some of them are not loaded. They are valid until the stage next gives a region or a
  // save, or is destroyed.
  const uint8_t *pixels;
  uint32_t width;
  uint32_t height;
} VastmapRegion;

// A named value of an object.
typedef struct VastmapProperty {
  const char *name;
  VastmapPropertyKind kind;
  VastmapColor color;
  int64_t integer;
  double number;
  const char *text;
  double point[2];
  const struct VastmapProperty *members;
  size_t member_count;
} VastmapProperty;

// An entity or a shape of a level. Its places are map pixels. All of it is valid as long as its event's message.
typedef struct {
  size_t size;
  // No other object of the map has it, and it stays the same over a patch.
  const char *id;
  const char *name;
  // Tiled's class, or LDtk's entity.
  const char *class_name;
  // Its layer's path.
  const char *layer;
  VastmapShape shape;
  // Whether it is switched on in the editor.
  bool is_visible;
  // The upright rectangle around its points.
  VastmapRect bounds;
  // The x and y of a point, of a polygon's or a line's points, or else of its box's corners, clockwise from the top left.
  const double *points;
  size_t point_count;
  // With those of its template, its tile and its class.
  const VastmapProperty *properties;
  size_t property_count;
  // The picture that the editor shows for it, as tightly packed RGBA8 with straight alpha, or null.
  const uint8_t *pixels;
  uint32_t width;
  uint32_t height;
} VastmapObject;

// A body that slides. Set its centre, and either its radius or its width and height.
typedef struct {
  size_t size;
  double x;
  double y;
  double radius;
  double width;
  double height;
  // Given back: the unit vector that points away from the last wall that it met, or zeros.
  double normal[2];
} VastmapBody;

// Some points, each as an x and a y.
typedef struct {
  const double *coordinates;
  size_t count;
} VastmapPoints;

// The maps of a game, with the cameras that see them, within one budget. None of its functions waits for a read.
typedef struct {
  uint64_t id;
} VastmapStage;

// A connected part of the solid ground. No ring crosses another or repeats its first point.
typedef struct {
  // Clockwise, with y down.
  VastmapPoints outer;
  const VastmapPoints *holes;
  size_t hole_count;
} VastmapPolygon;

// The solid ground within one square, in map pixels. It is valid until the stage is next updated, or destroyed.
typedef struct {
  size_t size;
  // No other outline of its node has this.
  uint64_t id;
  VastmapRect bounds;
  // Its surface, for a physics engine: lines with solid ground on their right. A closed one ends with its first point, and any other
  // where one of the next square begins.
  const VastmapPoints *chains;
  size_t chain_count;
  // Its area, cut off at the square's edge.
  const VastmapPolygon *polygons;
  size_t polygon_count;
} VastmapOutline;

// A way over the solid ground, in the world. It is valid until the stage is next updated, or destroyed.
typedef struct {
  size_t size;
  // From the start on. The last is the goal, or else the nearest point to it that can be reached.
  VastmapPoints points;
  // Whether it ends at the goal.
  bool arrives;
  // Whether the body overlaps a wall at the start. The first line then leads out of that, if any does.
  bool starts_in_wall;
} VastmapPath;

// Something that happened to a node.
typedef struct {
  size_t size;
  VastmapStageEventKind kind;
  // Why it failed. With VASTMAP_UNAVAILABLE it is tried again.
  VastmapCode code;
  VastmapNode node;
  // The failure or the warning in words, or "". It is valid until the stage is next updated, or destroyed.
  const char *message;
  // The object that has entered, left or been found, or null.
  const VastmapObject *object;
  // What vastmap_node_find or vastmap_node_find_path gave, or zero.
  uint64_t search;
  // The outline that was added or removed, or null.
  const VastmapOutline *outline;
  // The path that was found, or null.
  const VastmapPath *path;
} VastmapStageEvent;

// A destination that a stage keeps loaded.
typedef struct {
  uint64_t id;
} VastmapPreload;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The file, the cause and the remedy of this thread's last failure, or "". The next failure overwrites it.
const char *vastmap_error_message(void);

// Keeps up to `bytes` of what maps download, in the folder "vastmap-downloads" within `folder`. A map that has been seen then
// opens without its server. Several processes may share it. At first there is no cache, and a null folder or 0 bytes goes back
// to that; do so before you unload the library.
VastmapCode vastmap_set_download_cache(const char *folder,
                                       uint64_t bytes);

// Begins to fetch all that lies in an area of a map's pixels into the cache. For a map that is not on a server there is nothing
// to do.
VastmapCode vastmap_download_begin(VastmapMap map,
                                   VastmapRect area,
                                   VastmapDownload *download);

// Tells the share of its files that are in the cache, and whether it has ended. Once it has failed, this returns that error.
VastmapCode vastmap_download_progress(VastmapDownload download,
                                      double *progress,
                                      bool *is_finished);

// Stops it. What has come stays.
VastmapCode vastmap_download_destroy(VastmapDownload download);

// Opens a folder, a .pmtiles or .dzi file or, when built with VASTMAP_HTTP, a URL. This blocks while it reads the
// description and one tile.
VastmapCode vastmap_map_open(const char *path, VastmapMap *map);

// Opens a copy of a .pmtiles archive that is in memory. A reader needs no copy.
VastmapCode vastmap_map_from_bytes(const void *bytes, size_t length, VastmapMap *map);

// Opens the folder or file `name`, in any layout, through the game's own reader.
VastmapCode vastmap_map_from_reader(const VastmapReader *reader, const char *name, VastmapMap *map);

// Makes a separate map with the same tiles, which a streamer's workers compress to a VastmapTextureFormat.
VastmapCode vastmap_map_compressed(VastmapMap map, uint32_t format, VastmapMap *compressed);

// Tells a map's size and grid.
VastmapCode vastmap_map_info(VastmapMap map, VastmapMapInfo *info);

// Gives up the handle. Layers, canvases and samplers that were made from the map keep it open.
VastmapCode vastmap_map_destroy(VastmapMap map);

// Sets the centre of a view, from a point that is measured upwards from the map's bottom-left corner.
VastmapCode vastmap_view_y_up(VastmapView *view, double x, double y, uint32_t map_height);

// Sets the centre of a view that has its zoom and viewport, from a cocos-style scroll view's offset: where the map's
// bottom-left corner lies, in physical pixels from the viewport's bottom left, with y up.
VastmapCode vastmap_view_from_scroll_offset(VastmapView *view, double x, double y, uint32_t map_height);

// Sets what a layer's camera sees, from the next update on.
VastmapCode vastmap_layer_set_view(VastmapLayer layer, const VastmapView *view);

// Repeats a layer's map without end in x, in y or in both.
VastmapCode vastmap_layer_set_wrap(VastmapLayer layer, bool x, bool y);

// Shifts the level that a layer's zoom asks for: 1 is a level coarser, and takes a quarter of the memory.
VastmapCode vastmap_layer_set_level_bias(VastmapLayer layer, double bias);

// Adds a hidden layer that keeps a view of this one's map loaded, for a teleport. Ask its status, and remove it after.
VastmapCode vastmap_layer_preload(VastmapLayer layer, const VastmapView *view, VastmapLayer *preloaded);

// Shows another map in every layer that shows this one's, as after a re-slice. Old tiles stay until new ones are there.
VastmapCode vastmap_layer_reload(VastmapLayer layer, VastmapMap map);

// Tells how a layer stands.
VastmapCode vastmap_layer_status(VastmapLayer layer, VastmapLayerStatus *status);

// Tells how many quads the last update gave a layer.
VastmapCode vastmap_layer_quad_count(VastmapLayer layer, size_t *count);

// Gives one of a layer's quads. They may be drawn in any order.
VastmapCode vastmap_layer_quad(VastmapLayer layer, size_t index, VastmapQuad *quad);

// Removes a layer. The next update releases the textures of a map that has no layer left.
VastmapCode vastmap_layer_remove(VastmapLayer layer);

// Makes a streamer.
VastmapCode vastmap_streamer_create(const VastmapStreamerOptions *options, VastmapStreamer *streamer);

// Adds a layer. Layers of one map share their tiles. VASTMAP_LIMIT means that the budget cannot hold each map's top tile.
VastmapCode vastmap_streamer_add(VastmapStreamer streamer,
                                 VastmapMap map,
                                 VastmapLayer *layer);

// Makes and releases textures, and asks for the tiles to come. Call it once a frame, after setting the views. It never
// waits for a read.
VastmapCode vastmap_streamer_update(VastmapStreamer streamer);

// Changes the budget, as on a memory warning. The next update meets it.
VastmapCode vastmap_streamer_set_budget(VastmapStreamer streamer, uint64_t bytes);

// Releases every texture, as after a lost GL context. Updates load them again.
VastmapCode vastmap_streamer_clear_textures(VastmapStreamer streamer);

// Tells memory, counts and totals.
VastmapCode vastmap_streamer_stats(VastmapStreamer streamer, VastmapStats *stats);

// Tells how many events the last update had.
VastmapCode vastmap_streamer_event_count(VastmapStreamer streamer, size_t *count);

// Gives one of the last update's events.
VastmapCode vastmap_streamer_event(VastmapStreamer streamer, size_t index, VastmapEvent *event);

// Removes its layers, releases every texture and ends its threads. If a read has not returned after 10 s, the result is
// VASTMAP_UNAVAILABLE: the handle is gone all the same, but the library must stay loaded.
VastmapCode vastmap_streamer_destroy(VastmapStreamer streamer);

// Makes a canvas of one colour, which may be transparent. It has a gutter.
VastmapCode vastmap_canvas_filled(uint32_t width, uint32_t height, VastmapColor color, VastmapCanvas *canvas);

// Makes a canvas of one colour with a map's size and grid, whose saves follow that map's origin. `name` is as for
// `vastmap_canvas_over`.
VastmapCode vastmap_canvas_filled_like(VastmapMap map, VastmapColor color, const char *name, VastmapCanvas *canvas);

// Makes a canvas that shows a map until it is drawn on. With the optional `name`, it refuses a save that carries another.
VastmapCode vastmap_canvas_over(VastmapMap map,
                                const char *name,
                                VastmapCanvas *canvas);

// Gives the canvas as a map, to stream or sample. It follows every change. Destroy it like any other.
VastmapCode vastmap_canvas_map(VastmapCanvas canvas, VastmapMap *map);

// Draws a stamp of tightly packed RGBA8 with straight alpha, its top left at (x, y), with a VastmapBlend. It never waits.
VastmapCode vastmap_canvas_draw(VastmapCanvas canvas,
                                const uint8_t *pixels,
                                uint32_t width,
                                uint32_t height,
                                int64_t x,
                                int64_t y,
                                uint32_t blend);

// Takes back all that was drawn.
VastmapCode vastmap_canvas_clear(VastmapCanvas canvas);

// Saves what was drawn, in a file that appears whole or not at all.
VastmapCode vastmap_canvas_save(VastmapCanvas canvas, const char *path);

// Puts the changes of a save of any version of the map in place of its own. After a failure, the canvas is as it was.
VastmapCode vastmap_canvas_restore(VastmapCanvas canvas, const char *path);

// Tells how the canvas differs from the one that its last restored save was made on.
VastmapCode vastmap_canvas_restored(VastmapCanvas canvas, VastmapRestored *restored);

// Gives up the handle. Its maps keep showing what was drawn.
VastmapCode vastmap_canvas_destroy(VastmapCanvas canvas);

// Makes a sampler that holds at most `budget` bytes of tiles, or two tiles if that is more. It has threads of its own.
VastmapCode vastmap_sampler_create(VastmapMap map, uint64_t budget, VastmapSampler *sampler);

// Asks for a region, and tells whether all of it is loaded and current. Call it on each frame for each region that
// matters; it never waits. While the region is not loaded and a kept tile has failed, or the regions
// do not fit the budget (VASTMAP_LIMIT), it returns that failure.
VastmapCode vastmap_sampler_keep(VastmapSampler sampler,
                                 uint32_t x,
                                 uint32_t y,
                                 uint32_t width,
                                 uint32_t height,
                                 bool *is_loaded);

// Gives a pixel. One that is off the map or not loaded has all zeros, and `is_loaded` false.
VastmapCode vastmap_sampler_get(VastmapSampler sampler, uint32_t x, uint32_t y, VastmapColor *color, bool *is_loaded);

// Finds the first pixel from (x0, y0) to (x1, y1) that meets the optional `test` or, without one, has an alpha of at
// least 128. What is off the map is clear.
VastmapCode vastmap_sampler_cast(VastmapSampler sampler,
                                 double x0,
                                 double y0,
                                 double x1,
                                 double y1,
                                 VastmapPixelTest test,
                                 void *user,
                                 VastmapCast *cast);

// Ends its threads, as vastmap_streamer_destroy does.
VastmapCode vastmap_sampler_destroy(VastmapSampler sampler);

// Gives the props that a camera is to draw over a node's quads, as vastmap_node_quads gives those, but from the bottom up. Draw each
// actor before the first whose `depth` is greater than the y of its feet on the map.
VastmapCode vastmap_node_props(VastmapNode node,
                               uint32_t camera,
                               VastmapQuad *quads,
                               size_t capacity,
                               size_t *count);

// Looks for objects anywhere on the map, by a VastmapFindBy. The node need not be open yet. Events with this `search` bring them.
VastmapCode vastmap_node_find(VastmapNode node,
                              uint32_t by,
                              const char *text,
                              uint64_t *search);

// Gives the props around the cameras that have something visible in an area of the world, the topmost first, as vastmap_node_quads
// gives quads.
VastmapCode vastmap_node_props_in(VastmapNode node,
                                  VastmapRect area,
                                  VastmapProp *props,
                                  size_t capacity,
                                  size_t *count);

// Fades the props that hide an actor, which takes this area of the world. Call it on each frame; they come back by themselves.
VastmapCode vastmap_node_fade_props(VastmapNode node,
                                    VastmapRect actor,
                                    float alpha);

// Takes a prop away for good.
VastmapCode vastmap_node_remove_prop(VastmapNode node, uint64_t prop);

// Gives which props were removed as bytes, which are valid as long as those of vastmap_node_save.
VastmapCode vastmap_node_save_props(VastmapNode node, const void **bytes, size_t *length);

// Makes just the props of a save be removed, on any version of the map. One that is refused is an event, and changes nothing.
VastmapCode vastmap_node_restore_props(VastmapNode node,
                                       const void *bytes,
                                       size_t length);

// Changes a node's settings, or with null brings back the defaults. Giving the same ones again costs nothing.
VastmapCode vastmap_node_set(VastmapNode node, const VastmapNodeSettings *settings);

// Gives a node another map. What was drawn and kept is forgotten, and a restore then goes to the new map.
VastmapCode vastmap_node_set_source(VastmapNode node, const VastmapSource *source);

// Opens a node's path again, to look for a patch. What was drawn on its canvas stays.
VastmapCode vastmap_node_reload(VastmapNode node);

// Makes no camera see a node from now on, for a mask that is only sampled.
VastmapCode vastmap_node_sample_only(VastmapNode node);

// Tells how a node stands.
VastmapCode vastmap_node_status(VastmapNode node, VastmapNodeStatus *status);

// Gives a node's map, for vastmap_map_info. Destroy it like any other. It is VASTMAP_UNAVAILABLE while that opens.
VastmapCode vastmap_node_map(VastmapNode node, VastmapMap *map);

// Changes the two numbers at `point` from the world to the node's pixels. It may be VASTMAP_UNAVAILABLE while the map opens.
VastmapCode vastmap_node_to_map(VastmapNode node,
                                double *point);

// The reverse of vastmap_node_to_map.
VastmapCode vastmap_node_to_world(VastmapNode node, double *point);

// Gives all that a camera is to draw of a node, as of the last update, in any order. Set `size` in the first of the `capacity`
// quads. `count` is how many there are; if that is more, the array has the first ones, so grow it and ask again.
VastmapCode vastmap_node_quads(VastmapNode node,
                               uint32_t camera,
                               VastmapQuad *quads,
                               size_t capacity,
                               size_t *count);

// Removes a node. The next update releases the textures that no other uses.
VastmapCode vastmap_node_remove(VastmapNode node);

// Draws a stamp of tightly packed RGBA8 with straight alpha around (x, y), with a VastmapBlend. Sampling sees it at once. The
// node needs a canvas, and need not be open yet.
VastmapCode vastmap_node_draw(VastmapNode node,
                              const uint8_t *pixels,
                              uint32_t width,
                              uint32_t height,
                              double x,
                              double y,
                              uint32_t blend);

// Takes back all that was drawn.
VastmapCode vastmap_node_clear(VastmapNode node);

// Gives what was drawn as bytes, which are valid until the stage next gives a save or a region, or is destroyed.
VastmapCode vastmap_node_save(VastmapNode node, const void **bytes, size_t *length);

// Puts a save's changes in place of the canvas's own, once the map is open. One that is refused is an event, and changes nothing.
VastmapCode vastmap_node_restore(VastmapNode node,
                                 const void *bytes,
                                 size_t length);

// Tells how the node's canvas differs from the one that its last restored save was made on.
VastmapCode vastmap_node_restored(VastmapNode node, VastmapRestored *restored);

// Asks for the exact pixels in an area, and tells whether all of it is loaded and current. Call it on each frame for each area
// that matters. When they do not fit the budget, the first ones are answered and an event says so.
VastmapCode vastmap_node_keep(VastmapNode node,
                              VastmapRect area,
                              bool *is_loaded);

// Gives the pixel at a point. One that is off the map or not loaded has all zeros, and `is_loaded` false.
VastmapCode vastmap_node_sample(VastmapNode node, double x, double y, VastmapColor *color, bool *is_loaded);

// Gives the pixels that a kept area touches, along the map's axes. What is off the map is zeros.
VastmapCode vastmap_node_region(VastmapNode node, VastmapRect area, VastmapRegion *region);

// As vastmap_sampler_cast, between two points of the world.
VastmapCode vastmap_node_cast(VastmapNode node,
                              double x0,
                              double y0,
                              double x1,
                              double y1,
                              VastmapPixelTest test,
                              void *user,
                              VastmapCast *cast);

// Gives an object's property of that name, or null.
VastmapCode vastmap_object_property(const VastmapObject *object, const char *name, const VastmapProperty **property);

// Keeps the solid ground in an area of the world, with its outlines, as each camera does around its view. Call it on each frame for
// each body that is out of view. The optional `is_loaded` tells whether all of it is there.
VastmapCode vastmap_node_keep_solid(VastmapNode node,
                                    VastmapRect area,
                                    bool *is_loaded);

// Moves a body by (dx, dy), as far as it gets and along the walls that it meets. Ground that is still loading holds it back.
VastmapCode vastmap_node_slide(VastmapNode node,
                               VastmapBody *body,
                               double dx,
                               double dy);

// Tells whether a point is in a wall, or on ground that is still loading.
VastmapCode vastmap_node_is_solid(VastmapNode node, double x, double y, bool *is_solid);

// Tells whether no wall lies between two points. That is false while the ground there is loading.
VastmapCode vastmap_node_sees(VastmapNode node, double from_x, double from_y, double to_x, double to_y, bool *sees);

// Gives the polygon that is seen from a point within a range, for vastmap_node_draw_polygon on a fog. It has no points in a wall, and
// while the ground is loading. It is valid until the stage next gives one, or is destroyed.
VastmapCode vastmap_node_sight(VastmapNode node,
                               double x,
                               double y,
                               double range,
                               VastmapPoints *polygon);

// Lays a polygon of the world on a node's canvas in one colour, or erases with it, by a VastmapBlend.
VastmapCode vastmap_node_draw_polygon(VastmapNode node, VastmapPoints polygon, VastmapColor color, uint32_t blend);

// Changes the solid ground and not the picture, as for a door, with a stamp as for vastmap_node_draw. Where its alpha is at least 128,
// VASTMAP_BLEND_OVER closes the ground and VASTMAP_BLEND_ERASE opens it.
VastmapCode vastmap_node_draw_solid(VastmapNode node,
                                    const uint8_t *pixels,
                                    uint32_t width,
                                    uint32_t height,
                                    double x,
                                    double y,
                                    uint32_t blend);

// Looks for a way between two points, for a round body. The node need not be open yet. An event with this `search` brings it, and
// another tells when a wall cuts it.
VastmapCode vastmap_node_find_path(VastmapNode node,
                                   double from_x,
                                   double from_y,
                                   double to_x,
                                   double to_y,
                                   double radius,
                                   uint64_t *search);

// Cancels the search for a path, or stops watching it.
VastmapCode vastmap_node_drop_path(VastmapNode node, uint64_t search);

// Makes a stage.
VastmapCode vastmap_stage_create(const VastmapStreamerOptions *options, VastmapStage *stage);

// Adds a node, with optional settings, and begins to open its map. What goes wrong with that is an event.
VastmapCode vastmap_stage_add(VastmapStage stage,
                              const VastmapSource *source,
                              const VastmapNodeSettings *settings,
                              VastmapNode *node);

// Sets what a camera sees of the world, from the next update on. The game chooses its number. A null view removes it.
VastmapCode vastmap_stage_set_camera(VastmapStage stage, uint32_t camera, const VastmapView *view);

// The same, from the six numbers {a, b, c, d, x0, y0} that take the world's (x, y) to the viewport's physical pixel
// (a x + c y + x0, b x + d y + y0).
VastmapCode vastmap_stage_set_camera_matrix(VastmapStage stage,
                                            uint32_t camera,
                                            const double *matrix,
                                            uint32_t width,
                                            uint32_t height);

// Does one frame's work for every node. Call it after setting the cameras.
VastmapCode vastmap_stage_update(VastmapStage stage);

// Gives the last update's events, as vastmap_node_quads gives quads.
VastmapCode vastmap_stage_events(VastmapStage stage, VastmapStageEvent *events, size_t capacity, size_t *count);

// Tells how many seconds a program that draws on demand may sleep before it updates again, or -1 if nothing is left to do.
VastmapCode vastmap_stage_next_update(VastmapStage stage,
                                      double *seconds);

// Keeps loaded what the camera with the largest viewport would see of every node from a point of the world, for a teleport.
VastmapCode vastmap_stage_preload(VastmapStage stage,
                                  double x,
                                  double y,
                                  VastmapPreload *preload);

// Tells a preload's progress, from 0 to 1. It reaches 1 also when the budget has no room for more.
VastmapCode vastmap_preload_progress(VastmapPreload preload, double *progress);

// Lets a preload's tiles go.
VastmapCode vastmap_preload_remove(VastmapPreload preload);

// Changes the budget, as on a memory warning. Zero is the default. The next update meets it.
VastmapCode vastmap_stage_set_budget(VastmapStage stage, uint64_t bytes);

// Releases every texture, as after a lost GL context. Updates load them again.
VastmapCode vastmap_stage_clear_textures(VastmapStage stage);

// Tells memory, counts and totals, for all nodes together.
VastmapCode vastmap_stage_stats(VastmapStage stage, VastmapStats *stats);

// Removes its nodes and preloads, releases every texture and ends its threads, as vastmap_streamer_destroy does.
VastmapCode vastmap_stage_destroy(VastmapStage stage);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* VASTMAP_H */
