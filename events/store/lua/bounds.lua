return {start_id(KEYS[1]), last_id(KEYS[1])}
