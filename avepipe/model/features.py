"""The columns of the candidates' table that each of the two rankers reads."""

from avepipe.model.ranker import Features

# The coefficients are the fixed order: a named line, the title, keywords, the description, and no
# rival. Of two in a title the later wins, since a title ends with its variant.
CANDIDATE_FEATURES = Features(
    coefficients={
        "precedence": 0.5,
        "is_outranked": -3.0,
        "is_tied": -0.5,
        "is_doubtful": -3.0,
        "in_other_phrase": 0.0,
        "lateness": 0.1,
        "is_guess": -0.5,
        "mention_odds": 0.3,
        "context_odds": 0.2,
        "margin": 1.0,
        "lead": 0.0,
        "vote_share": 0.0,
    },
    intercept=0.1,
    rising=(
        "margin",
        "lead",
        "vote_share",
        "neighbour_share",
        "closest_for",
        "follows_name",
        "same_opening_for",
        "opening_odds",
        "attribute_in_category_odds",
        "between_odds",
        "mention_odds",
        "value_in_category_odds",
        "value_before_odds",
        "value_after_odds",
        "context_odds",
        "word_before_odds",
        "word_after_odds",
        "odds_lead",
        "context_lead",
    ),
    falling=("closest_against", "same_opening_against", "rival_odds", "rivals_after_name"),
    free=(
        "kind",
        "place_in_list",
        "fits_rule",
        "is_line",
        "is_named",
        "length",
        "tokens_before",
        "tokens_after",
        "in_title",
        "in_description",
        "in_keywords",
        "attribute_odds",
        "rival_precedence",
        "rivals_in_title",
        "rivals_in_description",
        "has_class",
        "uses",
        "share",
        "share_in_category",
        "labels",
        "new_share",
        "applies",
    ),
)

# Before labels have moved them, a span is believed by its score, and what the network passed over
# is doubted.
SPAN_FEATURES = Features(
    coefficients={
        "has_span": 2.0,
        "span_odds": 0.6,
        "rival_span_score": -1.0,
        "first_rank": 0.3,
        "rank_without_span": 0.3,
        "rival_chance": 0.0,
        "is_new": 0.0,
    },
    intercept=-2.0,
    rising=("span_odds", "first_rank", "margin"),
    falling=("rival_span_score", "rival_chance"),
    free=("is_guess", "field", "start", "length", "uses", "labels", "new_share", "applies"),
)
