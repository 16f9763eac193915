"""What to read aloud for free speech: about ten seconds each, with most of English's sounds."""

PASSAGES = (
    "The orange kettle whistled just as Joan came through the back gate with six bags of shopping."
    " She put them by the fridge, and thought about a quiet cup of tea.",
    "On Thursday we usually take the early train to the coast. If the weather holds, the boys"
    " will swim, and I shall enjoy a thick book in the shade of the old pier.",
    "Could you move the yellow chair a little nearer to the window? Five of us are coming for"
    " lunch, and my brother always chooses the place with the best view.",
    "A young fox jumped over our garage roof last night, and made a huge noise among the"
    " flower pots. By morning there was nothing to show for it but muddy prints.",
    "Please measure three spoons of sugar, then mix in the butter and a pinch of ginger. Bake"
    " it for half an hour, or until the whole house smells good enough to eat.",
    "When the big clock in the square strikes twelve, the pigeons all rise at once. They wheel"
    " above the church, think better of it, and settle down again.",
)
