"""How much annotators agree: on a table of answers, and on tags for sequences."""

from malr_crowd.agreement.entities import span_scores, tag_agreement
from malr_crowd.agreement.tables import pair_agreement, table_agreement
from malr_crowd.tagging.text import TaggedText

__all__ = ["TaggedText", "pair_agreement", "span_scores", "table_agreement", "tag_agreement"]
