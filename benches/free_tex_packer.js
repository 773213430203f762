// Packs a folder with free-tex-packer-core: node free_tex_packer.js SPRITES OUTPUT PADDING [EXPORTER] [METHOD]
const fs = require("fs");
const path = require("path");
const { packAsync } = require("free-tex-packer-core");

const [sprites, output, padding, exporter = "JsonHash", packer = "OptimalPacker"] = process.argv.slice(2);
const images = fs
  .readdirSync(sprites, { recursive: true })
  .filter((name) => name.endsWith(".png"))
  .sort()
  .map((name) => ({ path: name, contents: fs.readFileSync(path.join(sprites, name)) }));
// It puts its padding on every side of a sprite, so that two of them lie between neighbours.
const options = { textureName: "atlas", width: 4096, height: 4096, padding: Math.floor(padding / 2), exporter, packer };

packAsync(images, { ...options, allowRotation: true, allowTrim: true, detectIdentical: true }).then((files) => {
  fs.mkdirSync(output, { recursive: true });
  files.forEach((file) => fs.writeFileSync(path.join(output, file.name), file.buffer));
});
