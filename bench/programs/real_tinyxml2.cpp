/* Prints, parses, copies and visits an XML document with TinyXML-2, which makes virtual calls. */
#include "bench/programs/real_turns.h"

#include <tinyxml2.h>

using namespace tinyxml2;

enum { BOOKS = 40, REPEATS = 25 };

struct BookCounter : XMLVisitor {
    int books = 0;

    bool VisitEnter(const XMLElement &element, const XMLAttribute *) override
    {
        books += element.Attribute("language", "en") && element.FirstChildElement("title");
        return true;
    }
};

static void print_catalogue(XMLPrinter &printer)
{
    printer.OpenElement("catalogue");
    for (int i = 0; i < BOOKS; i++) {
        printer.OpenElement("book");
        printer.PushAttribute("language", "en");
        if (i % 3 == 0)
            printer.PushComment("out of print");
        for (int j = 0; j <= i % 4; j++) {
            printer.OpenElement(j ? "author" : "title");
            printer.PushText(j ? "A. Writer" : "Salt & Pepper");
            printer.CloseElement();
        }
        printer.CloseElement();
    }
    printer.CloseElement();
}

static bool do_job(void)
{
    BookCounter counter;
    for (int i = 0; i < REPEATS; i++) {
        XMLPrinter text, text_of_copy;
        tinyxml2::XMLDocument document, copy; /* <windows.h> has one too */
        print_catalogue(text);
        document.Parse(text.CStr());
        document.DeepCopy(&copy);
        copy.Accept(&counter);
        copy.Print(&text_of_copy);
    }
    return counter.books == BOOKS * REPEATS;
}
