//! Draws props, each as a patch of its sheet.

use super::{Compositor, Texture};
use crate::stage::PropQuad;
use crate::stream::Patch;
use vastmap_core::base::error::Result;
use vastmap_core::base::image::Region;

impl Compositor {
    /// Blends a stage's [props](crate::Stage::props) over `frame`, in their order. To put an actor among them, draw those behind it,
    /// the actor, and then the rest.
    ///
    /// # Errors
    /// When `frame` has another size than the viewport.
    pub fn draw_props<'a>(
        &self,
        props: impl IntoIterator<Item = PropQuad<'a, Texture>>,
        frame: &mut [u8],
    ) -> Result<()> {
        let props: Vec<_> = props.into_iter().collect();
        let faded: Vec<_> = props
            .iter()
            .map(|prop| (prop.alpha < 1.0).then(|| prop.quad.texture.faded(prop.alpha)))
            .collect();
        self.draw(
            props
                .iter()
                .zip(&faded)
                .map(|(prop, faded)| patch(prop, faded.as_ref().unwrap_or(prop.quad.texture))),
            frame,
        )
    }
}

/// Its border is the texels around it in its own texture, where there are any.
fn patch<'a>(prop: &PropQuad<'_, Texture>, texture: &'a Texture) -> Patch<'a, Texture> {
    let quad = &prop.quad;
    let [columns, rows] = [0, 1].map(|axis| {
        let (start, end) = quad.source.span(axis);
        let (first, end) = (start as u32, (end.ceil() as u32).max(start as u32 + 1));
        (
            end - first,
            [first.saturating_sub(1), first, end.min(texture.side() - 1)],
        )
    });
    Patch {
        tile: quad.tile,
        source: quad.source,
        owned: Region::new(columns.1[1], rows.1[1], columns.0, rows.0),
        world: quad.world,
        view: prop.view,
        blocks: rows.1.map(|y| columns.1.map(|x| Some((texture, [x, y])))),
    }
}
