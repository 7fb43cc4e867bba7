//! Small and mostly valid formulas for each platform, chosen by a string of bytes. The fuzzer shares this.

use rollvm_compiler::Dialect;

/// For each of a grammar's symbols, what it may become. The first choice has no way back to the symbol.
type Grammar = &'static [(char, &'static [&'static str])];

const SHARED: Grammar = &[
    ('E', &["T", "T", "T + T", "T - T", "T * N", "(E) % N", "T / 2", "-T"]),
    ('N', &["1", "2", "3"]),
    ('S', &["3", "4", "2"]),
];

const AVRAE: Grammar = &[
    ('T', &["NdSM", "NdSMM", "NdSMMM", "N", "(T, T, N)KK", "(T)K", "(T,)K", "(T > N)", "T // 2"]),
    ('M', &["", "K", "KK", "roP", "roProP", "raP", "raPraP", "e1", "e1e4", "rr1", "miN", "maN"]),
    ('K', &["kP", "pP"]),
    ('P', &["hN", "lN", "N", "<N", ">N"]),
];

const FOUNDRY: Grammar = &[
    (
        'T',
        &[
            "NdSM",
            "NdSMM",
            "NdSMMM",
            "N",
            "{T, T}kh",
            "{T}csP",
            "(1d3 - 2)dSM",
            "round(T / 2)",
            "2dfr",
            "2dcc1",
        ],
    ),
    (
        'M',
        &[
            "", "r1", "r2", "rP", "r1P", "r2P", "rr1", "x1", "xoP", "x2P", "kh2", "kl1", "minN",
            "maxN", "csP", "cfP", "dfP", "sfP", "cs>2df", "odd", "msP",
        ],
    ),
    ('P', &["=N", "<N", ">=N"]),
];

const ROLL20: Grammar = &[
    (
        'T',
        &[
            "NdSM",
            "NdSMM",
            "NdSMP",
            "N",
            "[[T]]",
            "[[1d2]]dS",
            "{NdS + N}PfP",
            "{N - NdS}P",
            "{NdS + NdS}kN",
            "{NdS, NdS}dl1",
            "1d[[1d3 - 1]]",
        ],
    ),
    ('M', &["", "!", "!!", "!p", "r1", "roP", "kN", "klN", "dN", "csP", "sd"]),
    ('P', &["=N", "<N", ">N"]),
];

/// The dialect and formula that these bytes choose. Running out of them chooses the simplest option.
pub fn formula(bytes: &[u8]) -> (Dialect, String) {
    let mut choices =
        bytes.iter().map(|&byte| usize::from(byte)).take(40).chain(std::iter::repeat(0));
    let platforms =
        [(Dialect::Avrae, AVRAE), (Dialect::Foundry, FOUNDRY), (Dialect::Roll20, ROLL20)];
    let (dialect, own) = platforms[choices.next().unwrap() % 3];
    let mut text = "E".to_owned();
    while let Some((at, symbol)) = text.char_indices().find(|(_, c)| c.is_ascii_uppercase()) {
        let (_, options) = own.iter().chain(SHARED).find(|(known, _)| *known == symbol).unwrap();
        text.replace_range(at..=at, options[choices.next().unwrap() % options.len()]);
    }
    (dialect, text)
}
