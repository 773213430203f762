//! `vastmap outline` and `vastmap path`.

use serde_json::json;

use super::{Walls, slab};
use crate::command::Shell;

#[test]
fn a_designer_checks_a_level_from_the_command_line() {
    let walls = Walls::from_fn([300, 40], |x, y| {
        (250..262).contains(&x) && y >= 10
            || (20..30).contains(&x) && (20..30).contains(&y) && (x, y) != (25, 25)
    });
    let shell = Shell::with(&[
        ("ground.png", &slab(300, 40)),
        ("walls.png", &walls.picture()),
    ]);
    assert_eq!(
        shell.json("slice ground.png -o level --solid walls.png")["solid_pixels"],
        459
    );
    assert_eq!(shell.json("info level")["solid"], true);
    shell.run("join level -o joined.png --part solid", 0);
    assert!(vastmap::Image::open(shell.0.path().join("joined.png")).unwrap() == walls.picture());

    let polygons = shell.json("outline level");
    assert_eq!(
        polygons["polygons"][1]["holes"].as_array().unwrap().len(),
        1
    );
    assert_eq!(
        polygons["polygons"][0]["outer"].as_array().unwrap().len(),
        4
    );
    assert_eq!(
        shell.json("outline level --region 100,0,50,40"),
        json!({"polygons": []})
    );

    std::fs::write(
        shell.0.path().join("q.txt"),
        "\u{feff}1 1 290 1 # along the top\r\n\r\n1\t1 25.5 25.5\r\n1 1 255 30\n255 30 1 1",
    )
    .unwrap();
    let paths = &shell.json("path level --queries q.txt")["paths"];
    assert_eq!(
        [&paths[0]["points"], &paths[0]["length"]],
        [&json!([[1.0, 1.0], [290.0, 1.0]]), &json!(289.0)]
    );
    for (index, reason) in [(1, "walls part"), (2, "at the goal"), (3, "at the start")] {
        assert!(
            paths[index]["points"].is_null()
                && paths[index]["reason"].as_str().unwrap().contains(reason)
        );
    }
    assert!(
        shell
            .run("path level --from 100,20 --to 290,20 --radius 12", 0)
            .0
            .contains("no way")
    );
    assert!(
        shell
            .run("path level --queries q.txt --check", 1)
            .1
            .contains("3 goals of 4")
    );
    assert!(
        shell
            .run("path level --from -1,5 --to 5,5", 2)
            .1
            .contains("300×40")
    );
    assert!(
        shell
            .run("path level --queries ground.png", 2)
            .1
            .contains("ground.png: line 1")
    );
    shell.run("slice ground.png -o plain", 0);
    for line in [
        "path plain --from 1,1 --to 2,2",
        "outline plain",
        "join plain -o no.png --part solid",
    ] {
        assert!(shell.run(line, 2).1.contains("--solid"));
    }
}
