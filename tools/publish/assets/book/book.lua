-- A pandoc filter that joins the HTML of pdf.py to the functions of book.typ.

local function typst(code)
  return pandoc.RawBlock("typst", code)
end

-- Numbers in a data frame line up on the right.
local function right_aligned(frame)
  for column = 2, #frame.colspecs do
    frame.colspecs[column][1] = pandoc.AlignRight
  end
  return frame
end

local function Div(div)
  local style = div.attributes["style-name"]
  if style == "cell-result" then
    div = div:walk({ Table = right_aligned })
  end
  if style == "page-of" then
    return typst("#page-of([" .. div.attributes.title .. "], <" .. pandoc.utils.stringify(div) .. ">)")
  elseif style == "ruled" then
    return typst("#ruled(" .. pandoc.utils.stringify(div) .. ")")
  elseif style then
    return { typst("#" .. style .. "[") } .. div.content .. { typst("]") }
  elseif div.identifier ~= "" then
    return { typst("#block(width: 100%)[") } .. div.content .. { typst("] <" .. div.identifier .. ">") }
  end
  return div.content
end

-- A file that is neither in the book nor on the web is named by its path in the course.
local function Link(link)
  local path = link.target:match("^path:(.*)")
  if not path then
    link.content:insert(1, pandoc.RawInline("typst", "#none;")) -- or "3. Title" would start a list
    return link
  elseif path:match("[^/]*$") == pandoc.utils.stringify(link):match("[^/]*$") then
    return pandoc.Code(path)
  end
  return link.content .. { pandoc.Note(pandoc.Plain(pandoc.Code(path))) }
end

-- Pandoc keeps cases together only if they have a second column.
local function two_columns(rows)
  if not rows:find("&") then
    rows = rows:gsub("\\\\", "& \\\\") .. " &"
  else
    rows = rows:gsub("&", "& \\quad ")
  end
  return "\\begin{cases}" .. rows .. "\\end{cases}"
end

-- LaTeX that would not look the same in Typst, rewritten as LaTeX that does.
local function Math(math)
  math.text = math.text
    :gsub("(\\text{[^{}]* }){%-", "%1\\ \\left.-\\right.{") -- a sign after words is no subtraction
    :gsub("(\\text{[^{}]* }){\\exp}", "%1\\text{exp}") -- a word here, with a space before it
    :gsub("{(%a)%^{\\ast}}%^\\top", "%1^{\\ast\\top}") -- or the star is put in brackets
    :gsub("\\big([][()])", "%1")
    :gsub("(%d+){,}(%d+)", "\\text{%1,%2}")
    :gsub("\\text{([,;:]) *", "%1\\text{")
    :gsub("\\text{ *([^{}]-) *}", "\\text{%1}") -- Typst puts its own spaces around words
    :gsub("&&", "&& \\qquad ") -- and none between aligned columns
    :gsub("\\;", "\\ ") -- pandoc rounds this space to zero
    :gsub("([%a)]) \\operatorname{(%a+)}([(%[])", "%1\\,\\mathrm{%2}%3")
    :gsub("\\operatorname{(%a+)}([(%[])", "\\mathrm{%1}%2") -- or a space precedes the bracket
    :gsub("\\lvert(.-)\\rvert", "\\left|%1\\right|")
    :gsub("\\Longleftrightarrow", "⟺")
    :gsub("\\Longrightarrow", "⟹")
    :gsub("\\begin{cases}(.-)\\end{cases}", two_columns)
  return math
end

-- A figure that is 700 pixels wide on a screen fills the line.
local function Image(image)
  local pixels = tonumber(image.attributes.width)
  image.attributes.width = pixels and math.min(100, math.floor(pixels / 7)) .. "%" or nil
  return image
end

local function Code(code)
  local kind = code.classes[1]
  if kind == "InlineMath" or kind == "DisplayMath" then
    return pandoc.Math(kind, code.text)
  end
end

local function style_of(block)
  return block.t == "Div" and block.attributes["style-name"] or ""
end

-- No page ends between a result and its key sentence, or between code and what it prints.
local function Blocks(blocks)
  for i = 1, #blocks - 1 do
    local this, next = style_of(blocks[i]), style_of(blocks[i + 1])
    local prints = this == "cell-code" and next ~= "cell-figure" and next ~= this and next ~= ""
    if prints or (this ~= "" and blocks[i + 1].t == "BlockQuote") then
      blocks[i] = pandoc.Div({ blocks[i] }, { ["style-name"] = "with-next" })
    end
  end
  return blocks
end

return { { Code = Code, Blocks = Blocks }, { Div = Div, Link = Link, Math = Math, Image = Image } }
