"""The HTML view. Python works out every figure; the page's scripts only look them up and draw them."""
