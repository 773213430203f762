// The same scenes with a map and with the engine's own sprite of the picture. Each gets a function that makes either.

/** In either version of Phaser. */
export const lit = (node) => node.setLighting?.(true) ?? node.setPipeline("Light2D");

function pixiStagehand(app, PIXI, scenes, nodeOf) {
  return {
    scenes,
    build(scene, kind) {
      const parent = app.stage.addChild(new PIXI.Container());
      const make = (name = "scene") => Object.assign(parent.addChild(nodeOf(name, kind)), { eventMode: "static" });
      return { node: scene(make, parent), clear: () => parent.destroy({ children: true }) };
    },
    measure(node, points) {
      const { x, y, width, height } = node.getBounds();
      const hits = points.map((point) => new PIXI.EventBoundary(app.stage).hitTest(...point) === node);
      return [[node.width, node.height, x, y, width, height].map(Math.round), hits];
    },
  };
}

async function pixiTable({ app }) {
  const PIXI = await import("pixi.js");
  const { VastMap } = await import("vastmap/pixi");
  const block = (options) => new PIXI.Graphics(options).rect(0, 0, 120, 120).fill(0xff00ff);
  const set = (node, properties) => Object.assign(node, properties);
  const scenes = {
    plain: (make) => make(),
    anchored: (make) => set(make(), { anchor: 0.5, x: 300, y: 220 }),
    sized: (make) => set(make(), { width: 500, height: 390 }),
    mirrored: (make, parent) => set(parent, { rotation: 0.3, x: 600, scale: { x: -1.2, y: 0.9 } }) && make(),
    tinted: (make, parent) => set(parent, { alpha: 0.7 }) && set(make(), { tint: 0xff8040 }),
    added: (make, parent) => parent.addChild(block()) && set(make(), { blendMode: "add" }),
    children(make) {
      const node = make();
      node.addChild(block());
      node.removeChildren();
      node.addChildAt(block({ x: 200, y: 100 }), 0);
      node.addChild(block({ x: 550, y: 20, zIndex: -1 }));
      return node;
    },
    masked: (make, parent) => set(make(), { mask: parent.addChild(block({ x: 230, y: 90 })) }),
    inverseMasked(make, parent) {
      const node = make();
      node.setMask({ mask: parent.addChild(block()), inverse: true });
      return node;
    },
    maskedParent: (make, parent) => set(parent, { mask: parent.addChild(block({ x: 400 })), x: 30 }) && make(),
    filtered: (make) => set(make(), { filters: [new PIXI.AlphaFilter({ alpha: 0.5 })] }),
    renderGroup: (make, parent) => set(parent, { isRenderGroup: true, x: -200, scale: 2 }) && make(),
    renderTarget(make, parent) {
      const target = PIXI.RenderTexture.create({ width: 1200, height: 720 });
      const container = new PIXI.Container();
      const node = container.addChild(make());
      const draw = () => app.renderer.render({ container, target, transform: new PIXI.Matrix().scale(2, 2) });
      app.ticker.add(draw);
      parent.addChild(new PIXI.Sprite({ texture: target, x: -560, y: -320 })).on("destroyed", () => {
        app.ticker.remove(draw);
        node.destroy();
      });
      return node;
    },
    pixelArt: (make) => set(make("art"), { scale: 5 }),
    data: (make) => make("data"),
  };
  const textureOf = async (name) => {
    const blob = await (await fetch(`${name}.png`)).blob();
    const resource = await createImageBitmap(blob, { premultiplyAlpha: name === "data" ? "none" : "premultiply" });
    const alphaMode = name === "data" ? "no-premultiply-alpha" : "premultiplied-alpha";
    return new PIXI.Texture({ source: new PIXI.ImageSource({ resource, alphaMode, scaleMode: name === "art" ? "nearest" : "linear" }) });
  };
  const textures = { scene: await textureOf("scene"), art: await textureOf("art"), data: await textureOf("data") };
  return pixiStagehand(app, PIXI, scenes, (name, kind) => (kind === "map" ? new VastMap(`${name}.pmtiles`) : new PIXI.Sprite(textures[name])));
}

async function pixi7Table({ app }) {
  const PIXI = await import("pixi.js");
  const { VastMap } = await import("vastmap/pixi");
  const set = (node, properties) => Object.assign(node, properties);
  const block = (place) => set(new PIXI.Graphics().beginFill(0xff00ff).drawRect(0, 0, 120, 120), place);
  const both = (x, y = x) => ({ x, y });
  const scenes = {
    plain: (make) => make(),
    anchored: (make) => set(make(), { anchor: both(0.5), x: 300, y: 220 }),
    sized: (make) => set(make(), { width: 500, height: 390 }),
    mirrored: (make, parent) => set(parent, { rotation: 0.3, x: 600, scale: both(-1.2, 0.9) }) && make(),
    tinted: (make, parent) => set(parent, { alpha: 0.7 }) && set(make(), { tint: 0xff8040 }),
    added: (make, parent) => parent.addChild(block()) && set(make(), { blendMode: PIXI.BLEND_MODES.ADD }),
    multiplied: (make, parent) => parent.addChild(block()) && set(make(), { blendMode: PIXI.BLEND_MODES.MULTIPLY, x: 20 }),
    children(make) {
      const node = make();
      node.addChild(block());
      node.removeChildren();
      node.addChildAt(block({ x: 200, y: 100 }), 0);
      return node;
    },
    masked: (make, parent) => set(make(), { mask: parent.addChild(block({ x: 230, y: 90 })) }),
    maskedParent: (make, parent) => set(parent, { mask: parent.addChild(block({ x: 400 })), x: 30 }) && make(),
    filtered: (make) => set(make(), { filters: [new PIXI.AlphaFilter(0.5)] }),
    zoomed: (make, parent) => set(parent, { x: -200, scale: both(2) }) && make(),
    renderTarget(make, parent) {
      const renderTexture = PIXI.RenderTexture.create({ width: 1200, height: 720 });
      const container = new PIXI.Container();
      const node = container.addChild(make());
      const draw = () => app.renderer.render(container, { renderTexture, transform: new PIXI.Matrix().scale(2, 2) });
      app.ticker.add(draw);
      parent.addChild(set(new PIXI.Sprite(renderTexture), { x: -560, y: -320 })).on("destroyed", () => {
        app.ticker.remove(draw);
        node.destroy();
      });
      return node;
    },
    pixelArt: (make) => set(make("art"), { scale: both(5) }),
    data: (make) => make("data"),
  };
  const textureOf = async (name) => {
    const bitmap = await createImageBitmap(await (await fetch(`${name}.png`)).blob(), { premultiplyAlpha: name === "data" ? "none" : "premultiply" });
    const alphaMode = name === "data" ? PIXI.ALPHA_MODES.NPM : PIXI.ALPHA_MODES.PMA;
    return PIXI.Texture.from(bitmap, { alphaMode, scaleMode: name === "art" ? PIXI.SCALE_MODES.NEAREST : PIXI.SCALE_MODES.LINEAR, mipmap: PIXI.MIPMAP_MODES.OFF });
  };
  const textures = { scene: await textureOf("scene"), art: await textureOf("art"), data: await textureOf("data") };
  return pixiStagehand(app, PIXI, scenes, (name, kind) => (kind === "map" ? new VastMap(`${name}.pmtiles`) : new PIXI.Sprite(textures[name])));
}

async function phaserTable({ scene: host, isOld }) {
  const Phaser = await import("phaser");
  const { VastMap } = await import("vastmap/phaser");
  const block = (x, y) => host.add.rectangle(x, y, 120, 120, 0xff00ff);
  const scenes = {
    plain: (make) => make(),
    centred: (make) => make().setOrigin(0.5).setPosition(300, 220),
    sized: (make) => make().setDisplaySize(500, 390),
    flipped: (make) => make().setOrigin(0.1, 0).setFlip(true, true),
    cropped: (make) => make().setCrop(200, 100, 350, 220),
    turned: (make) => host.add.container(100, -20, [make()]).setRotation(0.3).setScale(1.2, 0.9).first,
    tinted: (make) => make().setTint(0xff8040).setAlpha(0.7),
    cornerTints: (make) => make().setTint(0xff0000, 0xff0000, 0x00ffff, 0x00ffff),
    filled: (make) => make().setTint(0xff8040).setTintMode(Phaser.TintModes.FILL),
    added: (make) => block(100, 100) && make().setBlendMode(Phaser.BlendModes.ADD),
    multiplied: (make) => host.add.rectangle(0, 0, 640, 400, 0xff8000).setOrigin(0).setDepth(-1) && make().setBlendMode(Phaser.BlendModes.MULTIPLY),
    deep: (make) => block(260, 180) && make().setDepth(-1),
    scrolled: (make) => host.cameras.main.setScroll(200, 100).setZoom(1.5) && make().setScrollFactor(0.5),
    lit(make) {
      host.lights.enable().setAmbientColor(0x303030).addLight(200, 150, 300, 0xffffff, 2);
      return lit(make());
    },
    filtered(make) {
      const node = make().enableFilters();
      node.filters.internal.addColorMatrix().colorMatrix.grayscale();
      return node;
    },
    masked(make) {
      const node = make().enableFilters();
      node.filters.external.addMask(host.make.graphics().fillStyle(0xffffff).fillRect(230, 90, 200, 200));
      return node;
    },
    renderTarget(make) {
      const node = make().setScale(2).removeFromDisplayList();
      const target = host.add.renderTexture(-560, -320, 1200, 720).setOrigin(0);
      const draw = () => target.clear().draw(node).render?.();
      host.events.on("update", draw);
      target.once("destroy", () => host.events.off("update", draw) && node.destroy());
      return node;
    },
    pixelArt: (make) => make("art").setScale(5),
  };
  const scenesOf3 = {
    filled: (make) => make().setTintFill(0xff8040),
    filtered(make) {
      const node = make();
      node.postFX.addColorMatrix().grayscale();
      return node;
    },
    masked: (make) => make().setMask(host.make.graphics().fillStyle(0xffffff).fillRect(230, 90, 200, 200).createGeometryMask()),
  };
  Object.assign(scenes, isOld && scenesOf3);
  await new Promise((resolve) => host.load.image("scene", "scene.png").image("art", "art.png").once("complete", resolve).start());
  host.textures.get("art").setFilter(Phaser.Textures.NEAREST);
  return {
    scenes,
    build(scene, kind) {
      const make = (name = "scene") =>
        (kind === "map" ? new VastMap(host, `${name}.pmtiles`) : host.add.image(0, 0, name).setOrigin(0)).setInteractive();
      const clear = () => {
        [...host.children.list].forEach((child) => child.destroy());
        host.lights.lights.length = 0;
        host.cameras.main.setScroll(0, 0).setZoom(1);
      };
      return { node: scene(make), clear };
    },
    measure(node, points) {
      const { x, y, width, height } = node.getBounds();
      const pointer = host.input.activePointer;
      const hits = points.map(([across, down]) => host.input.hitTestPointer(Object.assign(pointer, { x: across, y: down })).includes(node));
      return [[node.displayWidth, node.displayHeight, x, y, width, height].map(Math.round), hits];
    },
  };
}

export const tables = { pixi: (engine) => (engine.isOld ? pixi7Table : pixiTable)(engine), phaser: phaserTable };
