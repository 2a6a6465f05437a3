//! Writes the characters of a formula as TeX.

use unicode_normalization::UnicodeNormalization;

/// Each character, followed by its command. Any other stands for itself.
const COMMANDS: &str = "αalpha βbeta γgamma δdelta ϵepsilon εvarepsilon ζzeta ηeta θtheta ιiota κkappa λlambda μmu νnu ξxi πpi ρrho \
    σsigma τtau υupsilon ϕphi φvarphi χchi ψpsi ωomega ΓGamma ΔDelta ΘTheta ΛLambda ΞXi ΠPi ΣSigma ΦPhi ΨPsi ΩOmega ∑sum ∏prod \
    ∫int ∬iint ∮oint ∂partial ∇nabla ∞infty ±pm ∓mp ×times ÷div ⋅cdot ·cdot ∘circ ⋆star ≤leq ≥geq ≠neq ≈approx ≡equiv ∼sim \
    ∝propto ≪ll ≫gg ∈in ∉notin ⊂subset ⊆subseteq ⊃supset ∪cup ∩cap ∅emptyset ∀forall ∃exists ¬neg ∧land ∨lor ⊕oplus ⊗otimes \
    →to ←leftarrow ↔leftrightarrow ⇒Rightarrow ⇔Leftrightarrow ↦mapsto …ldots ⋯cdots ⋮vdots ⟨langle ⟩rangle ⌊lfloor ⌋rfloor \
    ⌈lceil ⌉rceil ℏhbar ℓell ⊥perp \\backslash";
const FUNCTIONS: &str =
    "sin cos tan cot sec csc sinh cosh tanh arcsin arccos arctan log ln exp lim min max sup inf det dim gcd";

pub fn token(text: &str) -> String {
    if FUNCTIONS.split(' ').any(|name| name == text) {
        return format!("\\{text}");
    }
    text.chars().map(character).collect::<String>().trim_end().into()
}

fn character(given: char) -> String {
    // Renderers draw a variable with an italic letter of its own, from U+1D434 on.
    let is_italic = matches!(given, 'ℎ' | '\u{1D434}'..='\u{1D467}' | '\u{1D6E2}'..='\u{1D71B}');
    let plain = if is_italic { [given].into_iter().nfkc().next().unwrap_or(given) } else { given };
    match plain {
        '\u{2061}'..='\u{2064}' | '\u{200B}' => String::new(),
        '−' => "-".into(),
        '{' | '}' | '%' | '#' | '&' | '_' | '$' => format!("\\{plain}"),
        _ if plain.is_ascii_alphanumeric() => plain.into(),
        _ => COMMANDS
            .split(' ')
            .find_map(|entry| entry.strip_prefix(plain))
            .map_or(plain.into(), |name| format!("\\{name} ")),
    }
}

/// The command for a mark that stands over something, such as a hat.
pub fn accent(mark: &str) -> Option<&'static str> {
    Some(match mark {
        "^" | "ˆ" => "hat",
        "~" | "˜" => "tilde",
        "˙" => "dot",
        "¨" => "ddot",
        "¯" | "‾" | "―" => "overline",
        "\\to" | "\u{20D7}" => "vec",
        "⏞" => "overbrace",
        _ => return None,
    })
}

/// A base with its subscript and superscript, either of which may be empty.
pub fn scripted(base: &str, below: &str, above: &str) -> String {
    let is_atom = base.ends_with(')')
        || base.chars().skip(1).all(char::is_alphanumeric)
        || (base.starts_with('\\') && !base.contains([' ', '^', '_']));
    let script = |mark, text: &str| if text.is_empty() { String::new() } else { format!("{mark}{{{text}}}") };
    let base = if is_atom { base.into() } else { format!("{{{base}}}") };
    format!("{base}{}{}", script('_', below), script('^', above))
}

/// Joins the parts of a row.
pub fn row(parts: impl Iterator<Item = String>) -> String {
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
}
