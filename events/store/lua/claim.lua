-- Takes the delivery that has been due for longest, until a time. Returns {id, attempts, error, event}.
local id = due_ids(tonumber(ARGV[1]), 1)[1]
if not id then return false end
schedule(id, tonumber(ARGV[2]))
local attempts, error, event = look(id)
return {id, attempts, error, event}
