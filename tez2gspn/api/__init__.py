"""All that the product does, as functions. Each raises `Tez2GspnError` on bad input."""
