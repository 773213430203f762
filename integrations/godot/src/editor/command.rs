//! Runs `vastmap slice --watch`, and hears what it says.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::thread::JoinHandle;

use crate::recipe::on_disk;

pub(super) enum News {
    Percent(f64),
    Warning(String),
    Failed(String),
    Sliced,
}

/// Dropping it ends the command, which leaves the map whole.
pub(super) struct Watch {
    pub(super) news: Receiver<News>,
    running: Option<(Child, JoinHandle<()>)>,
}

impl Watch {
    pub(super) fn start(arguments: &[String]) -> Self {
        let (teller, news) = channel();
        let mut command = Command::new(program());
        command
            .args(["slice", "--watch", "--embedded"])
            .args(arguments)
            .current_dir(on_disk("res://"));
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::piped());
        #[cfg(windows)]
        {
            const NO_WINDOW: u32 = 0x0800_0000;
            std::os::windows::process::CommandExt::creation_flags(&mut command, NO_WINDOW);
        }
        let mut child = match command.spawn() {
            Ok(child) => child,
            Err(cause) => {
                let remedy = "install a release's addon, which has it, or put it on the PATH";
                let _ = teller.send(News::Failed(format!(
                    "the vastmap command cannot be started ({cause}); {remedy}"
                )));
                return Self {
                    news,
                    running: None,
                };
            }
        };
        let remarks = child.stderr.take().map(BufReader::new);
        let listener = std::thread::spawn(move || {
            let lines = remarks
                .into_iter()
                .flat_map(BufRead::lines)
                .map_while(Result::ok);
            for news in lines.filter_map(|line| News::parse(&line)) {
                let _ = teller.send(news);
            }
        });
        Self {
            news,
            running: Some((child, listener)),
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        if let Some((mut child, listener)) = self.running.take() {
            // This closes its stdin first.
            let _ = child.wait();
            let _ = listener.join();
        }
    }
}

impl News {
    fn parse(line: &str) -> Option<Self> {
        match line.split_once(": ")? {
            ("progress", percent) => percent.parse().ok().map(Self::Percent),
            ("warning", text) => Some(Self::Warning(text.into())),
            ("error", text) => Some(Self::Failed(text.into())),
            ("sliced", _) => Some(Self::Sliced),
            _ => None,
        }
    }
}

/// The addon's own, or else the one on the PATH, for an addon that was built from source.
fn program() -> PathBuf {
    let platform = if OS == "macos" {
        OS.into()
    } else {
        format!("{OS}-{ARCH}")
    };
    let own = on_disk(&format!(
        "res://addons/vastmap/{platform}/vastmap{EXE_SUFFIX}"
    ));
    if !own.is_file() {
        return "vastmap".into();
    }
    // Godot's installer unpacks files without their permissions.
    #[cfg(unix)]
    let _ = std::fs::set_permissions(&own, std::os::unix::fs::PermissionsExt::from_mode(0o755));
    own
}
