"""How much annotators agree: on a table of answers, and on tags for sequences."""

from malr_utils.agreement.tables import table_agreement

__all__ = ["table_agreement"]
