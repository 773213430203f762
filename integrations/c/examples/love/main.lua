-- Usage: love . VASTMAP_H SHARED_LIBRARY MAP
-- The arrow keys scroll and the wheel zooms.

local ffi = require("ffi")

local PIXELS_A_SECOND = 900
local ZOOM_STEP = 1.25

local vastmap, map, streamer, world, view, piece
local textures, last_texture = {}, 0

-- The FFI has no preprocessor, so the header goes in without its directives and its C++ lines.
local function load_library(header_path, library_path)
  local file = assert(io.open(header_path))
  local header = file:read("*a"):gsub("#ifdef __cplusplus.-#endif", ""):gsub("\n#[^\n]*", "")
  file:close()
  ffi.cdef(header)
  return ffi.load(library_path)
end

local function check(code)
  if code ~= vastmap.VASTMAP_OK then
    error(ffi.string(vastmap.vastmap_error_message()), 2)
  end
end

local function sized(name, fields)
  local struct = ffi.new(name, fields or {})
  struct.size = ffi.sizeof(name)
  return struct
end

local function create_texture(_, tile)
  local pixels = love.image.newImageData(tile.width, tile.height)
  ffi.copy(pixels:getFFIPointer(), tile.data, tile.length)
  last_texture = last_texture + 1
  textures[last_texture] = love.graphics.newImage(pixels)
  pixels:release()
  return last_texture
end

local function release_texture(_, texture)
  textures[tonumber(texture)]:release()
  textures[tonumber(texture)] = nil
end

-- LuaJIT cannot call back into Lua from compiled code.
local function update_streamer()
  check(vastmap.vastmap_streamer_update(streamer))
end
jit.off(update_streamer)

function love.load(arguments)
  assert(#arguments == 3, "usage: love . VASTMAP_H SHARED_LIBRARY MAP")
  vastmap = load_library(arguments[1], arguments[2])
  map, streamer, world = ffi.new("VastmapMap"), ffi.new("VastmapStreamer"), ffi.new("VastmapLayer")
  local info = sized("VastmapMapInfo")
  check(vastmap.vastmap_map_open(arguments[3], map))
  check(vastmap.vastmap_map_info(map, info))

  local options = sized("VastmapStreamerOptions", {
    alpha = vastmap.VASTMAP_ALPHA_SPREAD,
    create_texture = create_texture,
    release_texture = release_texture,
  })
  check(vastmap.vastmap_streamer_create(options, streamer))
  check(vastmap.vastmap_streamer_add(streamer, map, world))
  view = sized("VastmapView", { center = { math.floor(info.width / 2), math.floor(info.height / 2) }, zoom = 1 })
  piece = love.graphics.newMesh(4, "fan", "stream")
end

local function direction(less, more)
  return (love.keyboard.isDown(more) and 1 or 0) - (love.keyboard.isDown(less) and 1 or 0)
end

function love.update(seconds)
  local step = PIXELS_A_SECOND * seconds / view.zoom
  view.center[0] = view.center[0] + step * direction("left", "right")
  view.center[1] = view.center[1] + step * direction("up", "down")
  view.viewport[0], view.viewport[1] = love.graphics.getPixelDimensions()
  check(vastmap.vastmap_layer_set_view(world, view))
  update_streamer()
end

function love.wheelmoved(_, clicks)
  view.zoom = view.zoom * ZOOM_STEP ^ clicks
end

function love.draw()
  local count, quad = ffi.new("size_t[1]"), sized("VastmapQuad")
  check(vastmap.vastmap_layer_quad_count(world, count))
  love.graphics.scale(1 / love.graphics.getDPIScale())
  for index = 0, tonumber(count[0]) - 1 do
    check(vastmap.vastmap_layer_quad(world, index, quad))
    local screen, uv = quad.screen, quad.uv
    piece:setVertices({
      { screen[0][0], screen[0][1], uv.left, uv.top },
      { screen[1][0], screen[1][1], uv.right, uv.top },
      { screen[2][0], screen[2][1], uv.right, uv.bottom },
      { screen[3][0], screen[3][1], uv.left, uv.bottom },
    })
    piece:setTexture(textures[tonumber(quad.texture)])
    love.graphics.draw(piece)
  end
end

function love.quit()
  check(vastmap.vastmap_streamer_destroy(streamer))
  check(vastmap.vastmap_map_destroy(map))
end
