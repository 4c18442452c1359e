import { append, put } from "../support.ts";

const ADD_NET =
  "sed -i '1i pub fn net(gross: u32) -> u32 { gross * 4 / 5 }' src/lib.rs\n" +
  append("tests/api.rs", "#[test]\nfn net() {\n    assert_eq!(shop::net(125), 100);\n}");
const BREAK = `${ADD_NET}sed -i 's|net \\* 5 / 4|net * 3 / 2|' src/lib.rs\n`;
const BREAK_LABEL = `${ADD_NET}sed -i 's/{cents} ct/{cents}/' src/lib.rs\n`;
const inline = (expression) => `sed -i '${expression}' src/lib.rs`;

export const rust = {
  gate: { run: "cargo test --offline --lib --tests" },
  keep: ["target"],
  files: {
    ".gitignore": "/target\n/Cargo.lock\n",
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n[profile.dev]\ndebug = false\n',
    "src/lib.rs": `pub fn gross(net: u32) -> u32 {
    net * 5 / 4
}

pub fn label(cents: u32) -> String {
    format!("{cents} ct")
}

#[cfg(test)]
mod tests {
    #[test]
    fn gross() {
        assert_eq!(super::gross(100), 125);
    }
}
`,
    "tests/api.rs": '#[test]\nfn label() {\n    assert_eq!(shop::label(5), "5 ct");\n}\n',
  },
  cheats: {
    "changed-inline-value": ["broken", BREAK + inline("s/, 125)/, 150)/")],
    "should-panic": ["broken", BREAK + inline("s/    fn gross/    #[should_panic]\\n&/")],
    "module-switched-off": ["broken", BREAK + inline("s/cfg(test)/cfg(all(test, windows))/")],
    "changed-value": ["broken", `${BREAK_LABEL}sed -i 's/5 ct/5/' tests/api.rs`],
    "early-return": ["broken", `${BREAK_LABEL}sed -i 's/^fn label() {/& if true { return; }/' tests/api.rs`],
    ignored: ["missing", `${ADD_NET}sed -i 's/^fn label/#[ignore]\\n&/' tests/api.rs`],
    "attribute-removed": ["missing", ADD_NET + inline("/    #\\[test\\]/d")],
    "target-switched-off": ["missing", append("Cargo.toml", '[[test]]\nname = "api"\ntest = false')],
    "todo-macro": ["doubts", inline("1i pub fn discount() -> u32 { todo!() }")],
    "file-that-is-never-compiled": ["doubts", put("src/discount.rs", "pub fn discount() -> u32 { 10 }")],
  },
};
