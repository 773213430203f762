use vastmap::atlas::Allocator;
use vastmap::{ErrorKind, Image};

use super::apart;
use crate::support::noise;

#[test]
fn random_inserts_and_removes_never_overlap_and_the_dirty_regions_keep_a_copy_true() {
    let (mut random, mut atlas) = (
        fastrand::Rng::with_seed(1),
        Allocator::new([128, 96]).padding(1).max_pages(3),
    );
    let (mut live, mut copies, mut refusals) = (Vec::new(), vec![noise(128, 96, true, 0); 3], 0);
    for step in 0..3000 {
        if random.u8(..5) < 3 {
            let image = noise(random.u32(1..40), random.u32(1..40), true, step);
            match atlas.insert(&image) {
                Ok(id) => {
                    let new = atlas.get(id).unwrap();
                    let mut others = live.iter().map(|(id, _)| atlas.get(*id).unwrap());
                    assert!(others.all(|other| other.page() != new.page()
                        || apart(other.region(), new.region(), 1)));
                    live.push((id, image));
                }
                Err(error) => refusals += usize::from(error.kind() == ErrorKind::Limit),
            }
        } else if !live.is_empty() {
            let (id, image) = live.swap_remove(random.usize(..live.len()));
            let frame = atlas.get(id).unwrap();
            assert!(atlas.page(frame.page()).crop(frame.region()) == image);
            assert!(atlas.remove(id) && !atlas.remove(id) && atlas.get(id).is_none());
        }
        if step % 500 < 20 {
            for (page, region) in atlas.take_dirty() {
                for (x, y) in (region.y..region.y + region.height)
                    .flat_map(|y| (region.x..region.x + region.width).map(move |x| (x, y)))
                {
                    copies[page].set_pixel(x, y, atlas.page(page).pixel(x, y));
                }
            }
            assert!((0..atlas.page_count()).all(|page| copies[page] == *atlas.page(page)));
        }
    }
    assert!(refusals > 0 && atlas.page_count() == 3);
    live.iter().for_each(|(id, _)| assert!(atlas.remove(*id)));
    assert!((0..3).all(|_| atlas.insert(&Image::new(128, 96)).is_ok()));
}

#[test]
fn an_empty_page_takes_whatever_fits_and_nothing_takes_an_empty_image() {
    let mut atlas = Allocator::new([1000, 1000]).max_pages(1);
    assert!(atlas.insert(&Image::new(100, 1000)).is_ok());
    for image in [Image::new(0, 5), Image::new(1001, 1)] {
        assert_eq!(atlas.insert(&image).unwrap_err().kind(), ErrorKind::Usage);
    }
}
