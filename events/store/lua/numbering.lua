-- Returns 1 if a feed has as many entries as its first and last numbers say, and otherwise 0.
local feed = KEYS[1]
return redis.call('XLEN', feed) == number_of(last_id(feed)) - number_of(start_id(feed)) and 1 or 0
