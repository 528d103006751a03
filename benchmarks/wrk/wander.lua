-- The same games as flip.lua, but each flip takes whichever connection is free, and so either worker.
require 'common'

local flips, queue, first, last = {}, {}, 1, 0

local function push(flip)
  last = last + 1
  queue[last] = flip
end

function init(args)
  for line in io.lines(args[1]) do
    local path, game, ann, bob = line:match('%d+ (/v1/games/(.-)/%S+) (%S+) (%S+)')
    flips[game] = {post(path, '{"type":"flip"}', ann), post(path, '{"type":"flip"}', bob)}
    push(flips[game][1])
  end
end

function request()
  local flip = queue[first]
  queue[first], first = nil, first + 1
  return flip
end

function response(status, headers, body)
  local waiting = body:match('"waiting":%[(%d)')
  if waiting then push(flips[body:match('"game":"(.-)"')][waiting + 1]) end
end
