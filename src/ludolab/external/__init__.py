"""Games that are not written in ludolab's languages: a user's simulator, or a log of real matches."""
