//! What a Markdown file holds that can be checked.

use std::collections::HashMap;
use std::mem;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

const MARKER: &str = "<!-- not run:";

#[derive(Debug, Default)]
pub struct Page {
    /// Everything in the order of the page, each with its line.
    pub items: Vec<(usize, Item)>,
    /// The headings, as GitHub names them in an address.
    pub anchors: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub enum Item {
    /// A `sh` block. It `runs` unless a marker with a reason precedes it.
    Commands {
        commands: Vec<String>,
        runs: bool,
    },
    /// A block of `text`, `rust` or `c` that shows what the commands before it in its section print.
    Output(String),
    /// A `rust` block, with its attributes.
    Rust(String),
    /// Inline code.
    Span(String),
    Link(String),
    /// A block that no check understands, and why.
    Unchecked(String),
}

impl Page {
    pub fn parse(text: &str) -> Self {
        let (mut page, mut seen) = (Self::default(), HashMap::new());
        let (mut content, mut language) = (String::new(), String::new());
        // Whether a marker waits for its block, and the last block of this section if that was of commands that run.
        let (mut marked, mut before) = (false, None::<String>);
        for (event, span) in Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter() {
            let mut push = |item| page.items.push((1 + text[..span.start].matches('\n').count(), item));
            match event {
                Event::Html(html) => {
                    let reason = html.trim().strip_prefix(MARKER).map(|rest| rest.trim_end_matches("-->").trim());
                    marked = reason.is_some_and(|reason| !reason.is_empty());
                }
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    push(Item::Link(dest_url.into_string()));
                }
                Event::Text(text) => content.push_str(&text),
                Event::Code(code) => {
                    content.push_str(&code);
                    push(Item::Span(code.into_string()));
                }
                Event::Start(Tag::Heading { .. }) => {
                    content.clear();
                    (marked, before) = (false, None);
                }
                Event::End(TagEnd::Heading(_)) => page.anchors.push(anchor(&content, &mut seen)),
                Event::Start(Tag::CodeBlock(kind)) => {
                    content.clear();
                    language = if let CodeBlockKind::Fenced(info) = kind { info.into_string() } else { String::new() };
                }
                Event::End(TagEnd::CodeBlock) => {
                    let (runs, before_this) = (!mem::take(&mut marked), before.take());
                    let emits =
                        |what: &str| before_this.as_ref().is_some_and(|own| own.contains(&format!("--emit {what}")));
                    match language.split(',').next().unwrap_or_default() {
                        "sh" => {
                            before = runs.then(|| content.clone());
                            push(Item::Commands { commands: commands(&content), runs });
                        }
                        "text" if before_this.is_some() => push(Item::Output(content.clone())),
                        "c" if emits("c") => push(Item::Output(content.clone())),
                        "rust" if emits("rust") => push(Item::Output(content.clone())),
                        "rust" => push(Item::Rust(language.clone())),
                        "text" | "toml" | "json" => {}
                        other => push(Item::Unchecked(other.into())),
                    }
                }
                _ => {}
            }
        }
        page
    }
}

/// Cuts a block into commands. An indented line goes on with the one above it.
fn commands(block: &str) -> Vec<String> {
    let mut commands: Vec<String> = Vec::new();
    for line in block.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        match commands.last_mut() {
            Some(last) if line.starts_with(' ') => *last += &format!("\n{line}"),
            _ => commands.push(line.into()),
        }
    }
    commands
}

fn anchor(heading: &str, seen: &mut HashMap<String, usize>) -> String {
    let kept = heading.chars().filter(|&letter| letter.is_alphanumeric() || " -_".contains(letter));
    let name = String::from_iter(kept).to_lowercase().replace(' ', "-");
    match *seen.entry(name.clone()).and_modify(|earlier| *earlier += 1).or_default() {
        0 => name,
        earlier => format!("{name}-{earlier}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headings_get_the_anchors_that_github_gives() {
        let page = Page::parse("# Choosing λ and γ\n## Decisions: `mlt mdp`\n## Why not…?\n## Why not\n");
        assert_eq!(page.anchors, ["choosing-λ-and-γ", "decisions-mlt-mdp", "why-not", "why-not-1"]);
    }

    #[test]
    fn a_marker_needs_a_reason_and_spares_one_block() {
        let runs = |marker: &str| {
            let page = Page::parse(&format!("{marker}\n```sh\na\n```\n\n```sh\nb\n```\n"));
            Vec::from_iter(page.items.iter().map(|(_, item)| matches!(item, Item::Commands { runs: true, .. })))
        };
        assert_eq!(runs("<!-- not run: it takes an hour -->"), [false, true]);
        assert_eq!(runs("<!-- not run: -->"), [true, true]);
    }

    #[test]
    fn output_belongs_to_the_commands_of_its_section() {
        let page = Page::parse("```sh\na \\\n  b\nc\n```\n```text\nd\n```\n```sh\ne\n```\n# f\n```text\ng\n```\n");
        let block =
            |lines: &[&str]| Item::Commands { commands: lines.iter().map(|&line| line.into()).collect(), runs: true };
        assert_eq!(page.items, [(1, block(&["a \\\n  b", "c"])), (6, Item::Output("d\n".into())), (9, block(&["e"]))]);
    }
}
