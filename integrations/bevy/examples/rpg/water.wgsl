// Lets ripples run over whatever of the map is blue.

#import bevy_sprite::{mesh2d_vertex_output::VertexOutput, mesh2d_view_bindings::globals}

@group(#{MATERIAL_BIND_GROUP}) @binding(0) var<uniform> tint: vec4f;
@group(#{MATERIAL_BIND_GROUP}) @binding(1) var tile: texture_2d<f32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(2) var tile_sampler: sampler;

@fragment
fn fragment(mesh: VertexOutput) -> @location(0) vec4f {
    let color = textureSample(tile, tile_sampler, mesh.uv);
    let on_map = mesh.color.xy;
    let ripple = sin(on_map.y / 5.0 + 2.0 * sin(on_map.x / 23.0) + 2.0 * globals.time);
    let is_water = step(2.0 * color.r, color.b);
    return vec4(color.rgb * (1.0 + 0.15 * ripple * is_water), color.a) * tint;
}
