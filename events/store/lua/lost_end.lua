-- Returns the id of a stream's last entry if that entry has been deleted, and otherwise false.
local added = last_added(KEYS[1])
return added ~= last_id(KEYS[1]) and added
