"""The product's values and its plain rules: stories, desks, schedules, links and what is said in chat."""
