#import bevy_sprite::mesh2d_vertex_output::VertexOutput

const DUSK = vec3f(0.58, 0.6, 0.8);
const LAMP = vec3f(1.3, 0.8, 0.3);
const REACH = 280.0;
const HEIGHT = 70.0;

@group(#{MATERIAL_BIND_GROUP}) @binding(0) var<uniform> tint: vec4f;
@group(#{MATERIAL_BIND_GROUP}) @binding(1) var<uniform> lamps: array<vec4f, 8>;
@group(#{MATERIAL_BIND_GROUP}) @binding(2) var tile: texture_2d<f32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(3) var tile_sampler: sampler;
@group(#{MATERIAL_BIND_GROUP}) @binding(4) var normals: texture_2d<f32>;

@fragment
fn fragment(mesh: VertexOutput) -> @location(0) vec4f {
    let normal = textureSample(normals, tile_sampler, mesh.uv).xyz * 2.0 - 1.0;
    var light = DUSK;
    for (var index = 0; index < 8; index++) {
        let to_lamp = lamps[index].xy - mesh.world_position.xy;
        let facing = dot(normal, normalize(vec3f(to_lamp, HEIGHT)));
        light += LAMP * max(facing, 0.0) * max(1.0 - length(to_lamp) / REACH, 0.0);
    }
    // The colours above are sRGB, and Bevy draws in linear light.
    return textureSample(tile, tile_sampler, mesh.uv) * vec4f(pow(light, vec3f(2.2)), 1.0) * tint;
}
