//! Streaming from a real web server, which the test starts on loopback.

use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command};
use std::thread::sleep;

use vastmap::{Compositor, Image, Map, Region, Slicer, Streamer, Texture, View};

use crate::support::{FRAME, LONG, noise, slice};

struct Nginx(Child);

impl Nginx {
    fn start(root: &Path, port: u16) -> Self {
        let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|kind| format!("{kind}_temp_path {kind};"))
            .join(" ");
        let server = format!(
            "access_log off; {temporary} server {{ listen 127.0.0.1:{port}; root {root:?}; }}"
        );
        let config = format!(
            "daemon off; master_process off; pid nginx.pid; events {{}} http {{ {server} }}"
        );
        std::fs::write(root.join("nginx.conf"), config).unwrap();
        let nginx = Self(
            Command::new("nginx")
                .arg("-p")
                .arg(root)
                .args(["-c", "nginx.conf", "-e", "stderr"])
                .spawn()
                .unwrap(),
        );
        assert!(
            (0..600)
                .inspect(|_| sleep(FRAME))
                .any(|_| TcpStream::connect(("127.0.0.1", port)).is_ok())
        );
        nginx
    }
}

impl Drop for Nginx {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

#[test]
#[ignore = "needs nginx"]
fn a_served_map_renders_as_from_disk_and_survives_a_restart() {
    let (root, picture) = (tempfile::tempdir().unwrap(), noise(3000, 600, false, 1));
    let port = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port();
    for name in ["folder", "one.pmtiles", "deep.dzi"] {
        slice(
            &Slicer::new().tile_size(64),
            &picture,
            &root.path().join(name),
        )
        .unwrap();
        let (mut nginx, url) = (
            Some(Nginx::start(root.path(), port)),
            format!("http://127.0.0.1:{port}/{name}"),
        );
        let [from_disk, from_nginx] = [name, &url].map(|map| {
            let mut render = Command::new(env!("CARGO_BIN_EXE_vastmap"));
            render.current_dir(&root).args([
                "render", map, "-o", "view.png", "--center", "900,300", "--zoom", "0.73",
            ]);
            assert!(render.output().unwrap().status.success());
            Image::open(root.path().join("view.png")).unwrap()
        });
        assert!(from_disk == from_nginx);

        let (mut streamer, mut failed) = (Streamer::new(), 0);
        let layer = streamer.add(&Map::open(url).unwrap()).unwrap();
        for frame in 0..=130 {
            match frame {
                30 => drop(nginx.take()),
                120 => nginx = Some(Nginx::start(root.path(), port)),
                _ => sleep(FRAME),
            }
            streamer.set_view(
                layer,
                View::new([200.0 + f64::from(frame) * 20.0, 300.0], 1.0, [400, 300]),
            );
            streamer.update(Texture::new);
            let mut screen = Image::new(400, 300);
            Compositor::new()
                .draw(streamer.patches(layer), screen.pixels_mut())
                .unwrap();
            assert!(
                screen.pixels().chunks(4).all(|pixel| pixel[3] == 255),
                "frame {frame} is blank"
            );
            failed = failed.max(streamer.stats().failed);
        }
        streamer.wait(layer, LONG, Texture::new).unwrap();
        let mut screen = Image::new(400, 300);
        Compositor::new()
            .draw(streamer.patches(layer), screen.pixels_mut())
            .unwrap();
        assert!(failed > 0 && screen == picture.crop(Region::new(2600, 150, 400, 300)));
    }
}
