// Filters premultiplied sRGB bytes by hand, because the four texels of a sample may lie in four different tiles.

@group(0) @binding(0) var tiles: texture_2d_array<f32>;

const NEAREST: u32 = 1u;
const STRAIGHT: u32 = 2u;
const PREMULTIPLIED_LIGHT: u32 = 4u;
const TRANSPARENT: u32 = 0xffffffffu;

struct Patch {
    @location(0) top_corners: vec4f,
    @location(1) bottom_corners: vec4f,
    // Left, top, right and bottom, counted from the tile's first own texel.
    @location(2) source: vec4f,
    @location(3) owned_and_flags: vec3u,
    // The 3×3 blocks: where each starts, as x + 65536·y, and its layer.
    @location(4) texels_above: vec3u,
    @location(5) texels_beside: vec3u,
    @location(6) texels_below: vec3u,
    @location(7) layers_above: vec3u,
    @location(8) layers_beside: vec3u,
    @location(9) layers_below: vec3u,
}

struct Point {
    @builtin(position) position: vec4f,
    @location(0) texel: vec2f,
    @location(1) @interpolate(flat, either) owned_and_flags: vec3u,
    @location(2) @interpolate(flat, either) texels_above: vec3u,
    @location(3) @interpolate(flat, either) texels_beside: vec3u,
    @location(4) @interpolate(flat, either) texels_below: vec3u,
    @location(5) @interpolate(flat, either) layers_above: vec3u,
    @location(6) @interpolate(flat, either) layers_beside: vec3u,
    @location(7) @interpolate(flat, either) layers_below: vec3u,
}

@vertex
fn corner(@builtin(vertex_index) index: u32, in: Patch) -> Point {
    let far = vec2(index % 2u == 1u, index >= 2u);
    let top = select(in.top_corners.xy, in.top_corners.zw, far.x);
    let bottom = select(in.bottom_corners.zw, in.bottom_corners.xy, far.x);
    return Point(
        vec4(select(top, bottom, far.y), 0.0, 1.0), select(in.source.xy, in.source.zw, far), in.owned_and_flags,
        in.texels_above, in.texels_beside, in.texels_below, in.layers_above, in.layers_beside, in.layers_below,
    );
}

fn to_light(srgb: vec3f) -> vec3f {
    return select(pow((srgb + 0.055) / 1.055, vec3(2.4)), srgb / 12.92, srgb <= vec3(0.04045));
}

fn to_srgb(light: vec3f) -> vec3f {
    return select(1.055 * pow(light, vec3(1.0 / 2.4)) - 0.055, light * 12.92, light <= vec3(0.0031308));
}

fn premultiplied(color: vec4f, flags: u32) -> vec4f {
    if (flags & PREMULTIPLIED_LIGHT) != 0u {
        return vec4(to_srgb(min(to_light(color.rgb) / max(color.a, 1e-6), vec3(1.0))) * color.a, color.a);
    }
    return vec4(color.rgb * select(1.0, color.a, (flags & STRAIGHT) != 0u), color.a);
}

fn fetch(in: Point, texel: vec2i) -> vec4f {
    let before = texel < vec2(0);
    let after = texel >= vec2i(in.owned_and_flags.xy);
    let starts = select(select(in.texels_beside, in.texels_above, before.y), in.texels_below, after.y);
    let layers = select(select(in.layers_beside, in.layers_above, before.y), in.layers_below, after.y);
    let start = select(select(starts.y, starts.x, before.x), starts.z, after.x);
    let layer = select(select(layers.y, layers.x, before.x), layers.z, after.x);
    if layer == TRANSPARENT {
        return vec4(0.0);
    }
    // WebGL2 cannot select between integers by a vector.
    let within = texel * vec2<i32>(!before) * vec2<i32>(!after);
    let color = textureLoad(tiles, vec2i(vec2(start & 0xffffu, start >> 16u)) + within, layer, 0);
    return premultiplied(color, in.owned_and_flags.z);
}

fn filtered(in: Point) -> vec4f {
    if (in.owned_and_flags.z & NEAREST) != 0u {
        return fetch(in, vec2i(floor(in.texel)));
    }
    let first = floor(in.texel - 0.5);
    let share = in.texel - 0.5 - first;
    let at = vec2i(first);
    let upper = mix(fetch(in, at), fetch(in, at + vec2(1, 0)), share.x);
    let lower = mix(fetch(in, at + vec2(0, 1)), fetch(in, at + vec2(1, 1)), share.x);
    return mix(upper, lower, share.y);
}

@fragment
fn as_srgb(in: Point) -> @location(0) vec4f {
    return filtered(in);
}

@fragment
fn as_linear(in: Point) -> @location(0) vec4f {
    let color = filtered(in);
    return vec4(to_light(color.rgb / max(color.a, 1e-6)) * color.a, color.a);
}
