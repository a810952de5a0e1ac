//! Small made-up tables for the pages.

use std::f64::consts::TAU;

use anyhow::Result;
use xshell::Shell;

/// Names that would break a page which did not escape, shorten or wrap them.
const HOSTILE: [&str; 6] = [
    "<script>console.error(1)</script>",
    "</svg></title></style><img src=missing.png>",
    "\" onload=\"console.error(2)\" &amp; ]]> <!--",
    "WWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWW",
    "とても長い名前の列とても長い名前の列とても長い名前の列",
    "bell\u{7} and \u{202e}reversed",
];
const SIDE: usize = 12;

/// Marsaglia's xorshift generator, so that the pages are the same on every run.
struct Noise(u64);

impl Noise {
    fn uniform(&mut self) -> f64 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 >> 11) as f64 / (1_u64 << 53) as f64
    }

    fn normal(&mut self) -> f64 {
        (0..12).map(|_| self.uniform()).sum::<f64>() - 6.0
    }

    fn below(&mut self, n: usize) -> usize {
        (self.uniform() * n as f64) as usize
    }
}

/// Writes every table into the shell's folder.
pub fn write(sh: &Shell) -> Result<()> {
    let table = |name: &str, header: &str, rows: usize, row: fn(&mut Noise) -> String| {
        let mut noise = Noise(0x9e37_79b9_7f4a_7c15);
        let lines: String = (0..rows).map(|_| row(&mut noise) + "\n").collect();
        sh.write_file(name, format!("{header}\n{lines}"))
    };
    table("birds.csv", "species,wing_mm,mass_g,beak_mm,island,ringed", 600, bird)?;
    table("wave.csv", "hour,level", 300, |noise| {
        let share = noise.uniform();
        format!("{:.3},{:.3}", 24.0 * share, (TAU * share).sin() + 0.2 * noise.normal())
    })?;
    table("results.csv", "label,old,new,cost", 800, |noise| {
        let (label, luck) = (noise.below(3), noise.uniform());
        let [old, new] = [0.25, 0.16].map(|rate| (label + usize::from(luck + 0.1 * noise.normal() < rate)) % 3);
        format!("{label},{old},{new},{:.4}", noise.uniform().powi(3))
    })?;
    let wear = |age: usize| format!("{age},run,{},1,{}\n{age},mend,0,1,-9\n", age + 1, 12 - age);
    sh.write_file(
        "machine.csv",
        format!("state,action,next,probability,reward\n{}", String::from_iter((0..12).map(wear))),
    )?;
    let pixels: Vec<String> = (0..SIDE * SIDE).map(|at| format!("p{at}")).collect();
    table("shapes.csv", &format!("shape,{}", pixels.join(",")), 500, shape)?;
    table("hostile.csv", &format!("class,{}", HOSTILE.map(quoted).join(",")), 400, |noise| {
        let class = noise.below(HOSTILE.len());
        let cells =
            (0..HOSTILE.len()).map(|at| format!(",{:.3}", noise.normal() + if at == class { 3.0 } else { 0.0 }));
        quoted(HOSTILE[class]) + &cells.collect::<String>()
    })?;
    Ok(())
}

fn quoted(cell: &str) -> String {
    format!("\"{}\"", cell.replace('"', "\"\""))
}

fn bird(noise: &mut Noise) -> String {
    let kinds = [("finch", 80.0, 12.0), ("sparrow", 74.0, 10.0), ("bunting", 88.0, 10.5)];
    let (species, wing, beak) = kinds[noise.below(kinds.len())];
    let (wing, beak) = (wing + 3.0 * noise.normal(), beak + 0.7 * noise.normal());
    let mass = 0.3 * wing + 0.5 * beak + noise.normal();
    let island = ["north", "south", "east"][noise.below(3)];
    let ringed = if wing + 4.0 * noise.normal() > 82.0 { "yes" } else { "no" };
    format!("{species},{wing:.1},{mass:.1},{beak:.1},{island},{ringed}")
}

/// Draws a noisy shape. A few have another's label, so that every model makes mistakes.
fn shape(noise: &mut Noise) -> String {
    let kind = noise.below(3);
    let label = ["ring", "bar", "cross"][if noise.uniform() < 0.1 { noise.below(3) } else { kind }];
    let centre = [(); 2].map(|()| 4.5 + 2.0 * noise.uniform());
    let pixels = (0..SIDE * SIDE).map(|at| {
        let (x, y) = ((at % SIDE) as f64 - centre[0], (at / SIDE) as f64 - centre[1]);
        let distance = [x.hypot(y) - 3.5, x, x.abs().min(y.abs())][kind];
        format!(",{:.0}", 200.0 * (-distance * distance).exp() + 55.0 * noise.uniform())
    });
    label.to_owned() + &pixels.collect::<String>()
}
