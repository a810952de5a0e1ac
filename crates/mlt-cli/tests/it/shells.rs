//! Completions and manual pages.

use crate::support::*;

#[cfg(unix)]
#[test]
fn bash_completes_commands_options_and_their_values() {
    let folder = Folder::new();
    folder.write("mlt.bash", folder.run("completions bash").ok());
    for (typed, expected) in [("pred", "predict"), ("fit --hold", "--holdout"), ("fit --model logi", "logistic")] {
        let script = format!(
            "source \"$0\"; COMP_WORDS=(mlt {typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _mlt mlt ${{COMP_WORDS[COMP_CWORD]}} ${{COMP_WORDS[COMP_CWORD - 1]}}; echo ${{COMPREPLY[@]}}"
        );
        let output = std::process::Command::new("bash").args(["-c", &script]).arg(folder.path("mlt.bash")).output();
        assert_eq!(String::from_utf8_lossy(&output.unwrap().stdout).trim(), expected, "mlt {typed}");
    }
}

#[test]
fn every_command_has_a_manual_page_with_its_examples() {
    let folder = Folder::new();
    folder.run("man share/man1").ok();
    let help = folder.run("--help");
    let listed = help.ok().lines().skip_while(|&line| line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names: Vec<&str> = listed.filter_map(|line| line[2..].split(' ').next()).collect();
    assert!(names.contains(&"fit"));
    for name in names.into_iter().filter(|name| !["", "help"].contains(name)) {
        let page = |name: &str| std::fs::read_to_string(folder.path(&format!("share/man1/{name}.1"))).unwrap();
        assert_says(&page("mlt"), &[&format!("mlt\\-{name}(1)")]);
        assert_says(&page(&format!("mlt-{name}")), &[".SH EXAMPLES", &format!("mlt {name}"), "\\-\\-threads"]);
    }
}
