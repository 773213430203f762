//! Streaming from a real web server, which the test starts on loopback.

use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command};
use std::thread::sleep;

use vastmap::{Compositor, Image, Map, Region, Slicer, Streamer, Texture, View};

use crate::support::{FRAME, LONG, noise, slice, vastmap_command};

struct Nginx(Child);

impl Nginx {
    fn start(root: &Path, port: u16, tls: &str) -> Self {
        let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|kind| format!("{kind}_temp_path {kind};"))
            .join(" ");
        let server = format!(
            "access_log off; {temporary} server {{ listen 127.0.0.1:{port} {tls}; root {root:?}; }}"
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

fn free_port() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.local_addr().unwrap().port()
}

#[test]
#[ignore = "needs nginx and openssl"]
fn a_certificate_is_trusted_through_ssl_cert_file_and_a_bad_one_is_named() {
    let root = tempfile::tempdir().unwrap();
    slice(
        &Slicer::new(),
        &noise(40, 40, false, 1),
        &root.path().join("m"),
    )
    .unwrap();
    let request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out site.pem -subj /CN=test \
                   -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
    let mut openssl = Command::new("openssl");
    openssl.current_dir(&root).args(request.split(' '));
    assert!(openssl.output().unwrap().status.success());
    let port = free_port();
    let tls = "ssl; ssl_certificate site.pem; ssl_certificate_key key.pem";
    let _nginx = Nginx::start(root.path(), port, tls);

    let complaint = |host: &str, trusted: Option<&str>| {
        let mut verify = vastmap_command();
        verify
            .current_dir(&root)
            .envs(trusted.map(|file| ("SSL_CERT_FILE", file)));
        verify.args(["verify", &format!("https://{host}:{port}/m")]);
        String::from_utf8(verify.output().unwrap().stderr).unwrap()
    };
    assert_eq!(complaint("127.0.0.1", Some("site.pem")), "");
    assert!(complaint("127.0.0.1", None).contains("certificate is not from a trusted authority"));
    assert!(complaint("localhost", Some("site.pem")).contains("certificate is not valid"));
}

#[test]
#[ignore = "needs nginx"]
fn a_served_map_renders_as_from_disk_and_survives_a_restart() {
    let (root, picture) = (tempfile::tempdir().unwrap(), noise(3000, 600, false, 1));
    let port = free_port();
    for name in ["folder", "one.pmtiles", "deep.dzi"] {
        slice(
            &Slicer::new().tile_size(64),
            &picture,
            &root.path().join(name),
        )
        .unwrap();
        let (mut nginx, url) = (
            Some(Nginx::start(root.path(), port, "")),
            format!("http://127.0.0.1:{port}/{name}"),
        );
        let [from_disk, from_nginx] = [name, &url].map(|map| {
            let mut render = vastmap_command();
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
                120 => nginx = Some(Nginx::start(root.path(), port, "")),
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
