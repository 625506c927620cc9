//! A field for the numbers of a uniform or an input. It takes them all, or says why it takes none.

use view::counted;
use web_sys::HtmlTextAreaElement;
use yew::prelude::*;

/// What a field takes.
#[derive(Clone, Copy, PartialEq)]
pub struct Shape {
    pub count: usize,
    pub holds_integers: bool,
    /// Whether NaN and infinity are values, and a blank field means none.
    pub is_test_input: bool,
}

impl Shape {
    /// A comma separates values, unless their count comes out right only with decimal commas.
    fn parse(self, text: &str) -> Result<Vec<f64>, String> {
        let text = text.replace('−', "-");
        let split =
            |at: fn(char) -> bool| Vec::from_iter(text.split(at).filter(|it| !it.is_empty()));
        let plain = split(|it| it.is_whitespace() || it == ',' || it == ';');
        let with_commas = split(|it| it.is_whitespace() || it == ';');
        let is_one_number =
            |word: &&str| word.trim_end_matches(',').matches([',', '.']).count() < 2;
        let has_decimal_commas = plain.len() != self.count
            && with_commas.len() == self.count
            && with_commas.iter().all(is_one_number);
        let words = if has_decimal_commas { with_commas } else { plain };
        let values: Vec<_> =
            words.iter().map(|word| self.number(word)).collect::<Result<_, _>>()?;
        if values.len() != self.count && !(values.is_empty() && self.is_test_input) {
            return Err(format!(
                "it takes {}, and this has {}",
                counted(self.count as u32, "value"),
                values.len()
            ));
        }
        Ok(values)
    }

    fn number(self, word: &str) -> Result<f64, String> {
        let word = word.trim_end_matches(',');
        if let Some((whole, fraction)) = word.split_once(',')
            && fraction.len() == 3
            && whole.parse::<i16>().is_ok_and(|it| it != 0 && it.abs() < 1000)
        {
            return Err(format!("“{word}” may mean {whole}.{fraction} or {whole}{fraction}"));
        }
        let value = match word {
            "true" => Some(1.0),
            "false" => Some(0.0),
            _ => word.replace(',', ".").parse::<f64>().ok(),
        };
        match value.filter(|it| it.is_finite() || self.is_test_input) {
            Some(value) if self.holds_integers && value.fract() != 0.0 => {
                Err(format!("“{word}” is not a whole number"))
            }
            Some(value) => Ok(value),
            None => Err(format!("“{word}” is not a number")),
        }
    }
}

#[derive(PartialEq, Properties)]
pub struct Props {
    pub label: AttrValue,
    /// The values that are in use, as they would be typed.
    pub value: String,
    pub shape: Shape,
    #[prop_or_default]
    pub placeholder: AttrValue,
    pub onchange: Callback<Vec<f64>>,
}

/// It keeps what is being typed while the page is drawn again around it. It is a text area, so that
/// long values wrap.
#[component]
pub fn ValueField(props: &Props) -> Html {
    let (field, refusal) = (use_node_ref(), use_state_eq(|| None::<String>));
    let reset = {
        let (field, set_refusal, value) = (field.clone(), refusal.setter(), props.value.clone());
        move || {
            field.cast::<HtmlTextAreaElement>().inspect(|field| field.set_value(&value));
            set_refusal.set(None);
        }
    };
    let on_new_value = reset.clone();
    use_effect_with(props.value.clone(), move |_| on_new_value());
    let commit = {
        let (shape, set_refusal, onchange) =
            (props.shape, refusal.setter(), props.onchange.clone());
        let in_use = props.value.clone();
        move |event: &Event| {
            let typed = event.target_unchecked_into::<HtmlTextAreaElement>().value();
            let parsed = if typed == in_use { None } else { Some(shape.parse(&typed)) };
            set_refusal.set(parsed.clone().and_then(Result::err));
            parsed.into_iter().flatten().for_each(|values| onchange.emit(values));
        }
    };
    let on_enter = commit.clone();
    let onkeydown = move |event: KeyboardEvent| {
        match event.key().as_str() {
            "Enter" => on_enter(&event),
            "Escape" => reset(),
            _ => return,
        }
        event.prevent_default();
    };
    html! {
        <>
            <textarea
                ref={field} class="numbers" rows="1" spellcheck="false" enterkeyhint="done"
                aria-label={&props.label} aria-invalid={refusal.is_some().to_string()}
                placeholder={&props.placeholder} onchange={move |event| commit(&event)} {onkeydown}
            />
            if let Some(reason) = &*refusal {
                <p class="refused bad" role="alert">{format!("Not used: {reason}. Esc brings back what is in use.")}</p>
            }
        </>
    }
}

#[cfg(test)]
mod tests {
    use wasm_bindgen_test::wasm_bindgen_test;

    use super::*;

    fn floats(count: usize) -> Shape {
        Shape { count, holds_integers: false, is_test_input: false }
    }

    #[wasm_bindgen_test]
    fn a_comma_is_a_decimal_one_only_where_the_count_says_so() {
        for (text, values) in [
            ("0,7", &[0.7][..]),
            ("0,7", &[0.0, 7.0]),
            ("0,5 −1,25", &[0.5, -1.25]),
            ("0,5; 2", &[0.5, 2.0]),
            ("0,5, 0,125", &[0.5, 0.125]),
            (" 1e3,true ,.5", &[1000.0, 1.0, 0.5]),
        ] {
            assert_eq!(floats(values.len()).parse(text).as_deref(), Ok(values), "{text}");
        }
    }

    #[wasm_bindgen_test]
    fn nothing_is_dropped_rounded_or_guessed() {
        let integer = Shape { holds_integers: true, ..floats(1) };
        for (shape, text, cause) in [
            (floats(1), "1 2", "takes 1 value, and this has 2"),
            (floats(3), "0,7", "takes 3 values, and this has 2"),
            (floats(1), "", "this has 0"),
            (floats(1), "1,000", "may mean 1.000 or 1000"),
            (floats(1), "1,2,3", "this has 3"),
            (floats(1), "inf", "not a number"),
            (integer, "2.5", "not a whole number"),
        ] {
            assert!(shape.parse(text).unwrap_err().contains(cause), "{text}");
        }
    }
}
