plateau_part(report FOLDERS stats trend stacks levels findings text history alerting
             render render/document render/sections render/formats render/page render/export
             USES plateau_store PACKAGES zlib)
plateau_embed(plateau_report page_style render/page/page.css render/page/sessions.css)
plateau_embed(plateau_report page_script render/page/elements.js render/page/axis.js
              render/page/chart.js render/page/flame.js render/page/page.js)
