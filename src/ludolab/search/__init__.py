"""The resumable search loop, and balancing and estimated metagames, which run on it."""
