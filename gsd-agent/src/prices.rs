//! What tokens cost, for agents that report tokens but no cost.

use std::collections::BTreeMap;

use crate::Usage;

/// Input, output, cache read and cache write, in US dollars for a million tokens, at the standard tier and for short
/// prompts. A model with no charge for writing the cache has its input price there.
///
/// The source is the models.dev catalogue as opencode 1.19.5 bundles it (`opencode models --verbose`), read on
/// [`Prices::DATE`]. The Claude models up to Opus 5.5 were also compared with
/// <https://platform.claude.com/docs/en/about-claude/pricing>. The GPT-6.2 models and Gemini 3 Pro are from the
/// catalogue's own repository. GPT-6.3 Astra is from a reseller that says its rates are OpenAI's, and the same as 6.2's:
/// <https://docs.laozhang.ai/en/announcements/gpt-6-3-astra-2026-12>.
const SHIPPED: &[(&str, [f64; 4])] = &[
    ("claude-fable-5", [10.0, 50.0, 1.0, 12.5]),
    ("claude-fable-5-1", [10.0, 50.0, 0.25, 12.5]),
    ("claude-haiku-4-5", [1.0, 5.0, 0.1, 1.25]),
    ("claude-haiku-5-5", [0.1, 0.5, 0.01, 0.125]),
    ("claude-opus-4-5", [5.0, 25.0, 0.5, 6.25]),
    ("claude-opus-4-6", [5.0, 25.0, 0.5, 6.25]),
    ("claude-opus-4-7", [5.0, 25.0, 0.5, 6.25]),
    ("claude-opus-4-8", [5.0, 25.0, 0.5, 6.25]),
    ("claude-opus-5", [5.0, 25.0, 0.5, 6.25]),
    ("claude-opus-5-5", [4.0, 20.0, 0.2, 5.0]),
    ("claude-sonnet-4-5", [3.0, 15.0, 0.3, 3.75]),
    ("claude-sonnet-4-6", [3.0, 15.0, 0.3, 3.75]),
    ("claude-sonnet-5", [2.0, 10.0, 0.2, 2.5]),
    ("claude-sonnet-5-5", [2.0, 10.0, 0.1, 2.5]),
    ("gemini-2.5-flash", [0.3, 2.5, 0.03, 0.3]),
    ("gemini-2.5-flash-lite", [0.1, 0.4, 0.01, 0.1]),
    ("gemini-2.5-pro", [1.25, 10.0, 0.125, 1.25]),
    ("gemini-3-flash-preview", [0.5, 3.0, 0.05, 0.5]),
    ("gemini-3-pro-preview", [2.0, 12.0, 0.2, 2.0]),
    ("gemini-3.1-flash-lite", [0.25, 1.5, 0.025, 0.25]),
    ("gemini-3.1-pro-preview", [2.0, 12.0, 0.2, 2.0]),
    ("gemini-3.1-pro-preview-customtools", [2.0, 12.0, 0.2, 2.0]),
    ("gemini-3.5-flash", [1.5, 9.0, 0.15, 1.5]),
    ("gemini-3.5-flash-lite", [0.3, 2.5, 0.03, 0.3]),
    ("gemini-3.6-flash", [0.75, 3.75, 0.075, 0.75]),
    ("gemini-3.7-flash", [0.75, 3.75, 0.075, 0.75]),
    ("gemini-3.8-flash", [0.75, 3.75, 0.075, 0.75]),
    ("gemini-4-argon", [2.0, 10.0, 0.1, 2.0]),
    ("gpt-4.1", [2.0, 8.0, 0.5, 2.0]),
    ("gpt-4.1-mini", [0.4, 1.6, 0.1, 0.4]),
    ("gpt-4o", [2.5, 10.0, 1.25, 2.5]),
    ("gpt-4o-mini", [0.15, 0.6, 0.075, 0.15]),
    ("gpt-5", [1.25, 10.0, 0.125, 1.25]),
    ("gpt-5-mini", [0.25, 2.0, 0.025, 0.25]),
    ("gpt-5-nano", [0.05, 0.4, 0.005, 0.05]),
    ("gpt-5.1", [1.25, 10.0, 0.125, 1.25]),
    ("gpt-5.2", [1.75, 14.0, 0.175, 1.75]),
    ("gpt-5.3-codex", [1.75, 14.0, 0.175, 1.75]),
    ("gpt-5.4", [2.5, 15.0, 0.25, 2.5]),
    ("gpt-5.4-mini", [0.75, 4.5, 0.075, 0.75]),
    ("gpt-5.4-nano", [0.2, 1.25, 0.02, 0.2]),
    ("gpt-5.5", [5.0, 30.0, 0.5, 5.0]),
    ("gpt-5.6", [4.0, 20.0, 0.4, 5.0]),
    ("gpt-5.6-luna", [0.2, 1.2, 0.02, 0.25]),
    ("gpt-5.6-sol", [4.0, 20.0, 0.4, 5.0]),
    ("gpt-5.6-terra", [2.0, 12.0, 0.2, 2.5]),
    ("gpt-6-astra", [10.0, 50.0, 1.0, 12.5]),
    ("gpt-6-luna", [0.1, 0.5, 0.01, 0.125]),
    ("gpt-6-sol", [2.0, 10.0, 0.2, 2.5]),
    ("gpt-6.1-sol", [2.0, 10.0, 0.1, 2.5]),
    ("gpt-6.1-terra", [1.0, 5.0, 0.05, 1.25]),
    ("gpt-6.2-astra", [8.0, 40.0, 0.4, 10.0]),
    ("gpt-6.2-sol", [2.0, 10.0, 0.1, 2.5]),
    ("gpt-6.3-astra", [8.0, 40.0, 0.4, 10.0]),
    ("o3", [2.0, 8.0, 0.5, 2.0]),
];

/// What one model's tokens cost, in US dollars for a million.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Price {
    /// Tokens sent.
    pub input: f64,
    /// Tokens received, reasoning included.
    pub output: f64,
    /// Tokens read from the provider's cache.
    pub cache_read: f64,
    /// Tokens written to the provider's cache.
    pub cache_write: f64,
}

impl Price {
    /// A price at which cached tokens cost the same as any other input.
    pub fn new(input: f64, output: f64) -> Self {
        Self {
            input,
            output,
            cache_read: input,
            cache_write: input,
        }
    }

    /// What those tokens come to, in US dollars.
    pub fn cost(&self, usage: &Usage) -> f64 {
        let cached = usage.cached_tokens.saturating_add(usage.cache_write_tokens);
        let uncached = usage.input_tokens.saturating_sub(cached);
        let millionths = uncached as f64 * self.input
            + usage.cached_tokens as f64 * self.cache_read
            + usage.cache_write_tokens as f64 * self.cache_write
            + usage.output_tokens as f64 * self.output;
        millionths / 1e6
    }
}

/// Prices by model.
#[derive(Clone, Debug, PartialEq)]
pub struct Prices {
    /// They come before the shipped ones.
    added: BTreeMap<String, Price>,
}

impl Prices {
    /// The day on which the shipped prices were read.
    pub const DATE: &str = "2026-12-25";

    /// The list prices of Anthropic's, OpenAI's and Google's models, as known on [`Prices::DATE`].
    pub fn shipped() -> Self {
        Self {
            added: BTreeMap::new(),
        }
    }

    /// Adds a model's price, or replaces it.
    pub fn insert(&mut self, model: impl Into<String>, price: Price) {
        self.added.insert(model.into(), price);
    }

    /// The price of `model`, which may have a provider in front, as in `openai/gpt-5`, or a date behind.
    ///
    /// Nothing is guessed from a similar name, since neighbours such as `-mini` and `-pro` differ tenfold.
    pub fn of(&self, model: &str) -> Option<Price> {
        let bare = model.rsplit('/').next().unwrap_or(model);
        let names = [model, bare, without_date(bare)];
        let added = names.iter().find_map(|name| self.added.get(*name));
        added.copied().or_else(|| shipped(without_date(bare)))
    }
}

impl Default for Prices {
    fn default() -> Self {
        Self::shipped()
    }
}

fn shipped(model: &str) -> Option<Price> {
    // Gateways write `claude-opus-4.5` for `claude-opus-4-5`.
    let spelling = |name: &str| name.replace('.', "-");
    let (_, rates) = SHIPPED
        .iter()
        .find(|(name, _)| spelling(name) == spelling(model))?;
    let [input, output, cache_read, cache_write] = *rates;
    Some(Price {
        input,
        output,
        cache_read,
        cache_write,
    })
}

/// `model` without a closing `-20250929` or `-2025-09-29`.
fn without_date(model: &str) -> &str {
    let Some(start) = model.find("-20") else {
        return model;
    };
    let date = model[start..].replace('-', "");
    if date.len() == 8 && date.bytes().all(|byte| byte.is_ascii_digit()) {
        &model[..start]
    } else {
        model
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_is_found_under_its_other_spellings_and_no_other_name() {
        let prices = Prices::shipped();
        let input = |model| prices.of(model).map(|price| price.input);
        for model in [
            "claude-haiku-4-5",
            "claude-haiku-4-5-20251001",
            "anthropic/claude-haiku-4.5",
        ] {
            assert_eq!(input(model), Some(1.0), "{model}");
        }
        assert_eq!(input("gpt-5-2025-08-07"), Some(1.25));
        for model in ["gpt-5-pro", "gpt-oss-20b", "haiku", ""] {
            assert_eq!(input(model), None, "{model}");
        }
    }

    #[test]
    fn the_models_that_codex_and_gemini_pick_have_prices() {
        for model in ["gpt-6.3-astra", "gemini-3-pro-preview", "gemini-3.8-flash"] {
            assert!(Prices::shipped().of(model).is_some(), "{model}");
        }
    }

    #[test]
    fn the_users_price_comes_first() {
        let mut prices = Prices::shipped();
        prices.insert("gpt-5", Price::new(0.0, 0.0));
        assert_eq!(prices.of("openai/gpt-5"), Some(Price::new(0.0, 0.0)));
    }

    #[test]
    fn each_token_is_charged_once_at_its_own_rate() {
        let usage = Usage {
            cached_tokens: 6_000_000,
            cache_write_tokens: 3_000_000,
            ..Usage::new(10_000_000, 2_000_000, None)
        };
        let price = Price {
            cache_read: 0.5,
            cache_write: 5.0,
            ..Price::new(4.0, 20.0)
        };
        assert_eq!(price.cost(&usage), 4.0 + 3.0 + 15.0 + 40.0);
    }
}
