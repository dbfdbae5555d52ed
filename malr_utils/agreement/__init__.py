"""How much annotators agree: on a table of answers, and on tags for sequences."""

from malr_utils.agreement.tables import table_agreement
from malr_utils.agreement.tagged import TaggedText
from malr_utils.agreement.tags import span_scores, tag_agreement

__all__ = ["TaggedText", "span_scores", "table_agreement", "tag_agreement"]
