//! A line chart of two percentage series, as inline SVG.

const LEFT: f64 = 44.0;
const RIGHT: f64 = 476.0;
const TOP: f64 = 40.0;
const BOTTOM: f64 = 250.0;

/// `points` are evenly spaced on the x axis. Each has a label and an optional value for each
/// series.
pub fn render_line_chart(
    x_label: &str,
    series_names: [&str; 2],
    points: &[(usize, [Option<f64>; 2])],
) -> String {
    let x = |index: usize| LEFT + (RIGHT - LEFT) * (index as f64 + 0.5) / points.len() as f64;
    let y = |percent: f64| BOTTOM - (BOTTOM - TOP) * percent / 100.0;
    let render_text = |x: f64, y: f64, anchor: &str, text: &str| {
        format!("<text x='{x:.1}' y='{y:.1}' text-anchor='{anchor}'>{text}</text>")
    };
    let mut svg = format!(
        "<svg viewBox='0 0 480 296' role='img' aria-label='{} against {x_label}'>",
        series_names.join(" and ")
    );
    for percent in [0.0, 25.0, 50.0, 75.0, 100.0] {
        svg += &format!("<path class='rule' d='M{LEFT} {}H{RIGHT}'/>", y(percent));
        svg += &render_text(LEFT - 8.0, y(percent) + 4.0, "end", &format!("{percent}%"));
    }
    for (index, (name, _)) in points.iter().enumerate() {
        svg += &render_text(x(index), BOTTOM + 20.0, "middle", &name.to_string());
    }
    svg += &render_text((LEFT + RIGHT) / 2.0, BOTTOM + 42.0, "middle", x_label);
    for (series, name) in series_names.into_iter().enumerate() {
        let legend_x = LEFT + 6.0 + 110.0 * series as f64;
        svg += &format!("<g class='line-{series}'><circle cx='{legend_x}' cy='14' r='4'/>");
        svg += &render_text(legend_x + 10.0, 18.0, "start", name);
        let mut path = String::new();
        let mut markers = String::new();
        for (index, (_, values)) in points.iter().enumerate() {
            let Some(percent) = values[series] else { continue };
            let x = x(index);
            let y = y(percent);
            path += &format!("{x:.1},{y:.1} ");
            markers += &format!(
                "<circle cx='{x:.1}' cy='{y:.1}' r='4'><title>{name}: {percent:.1}%</title></circle>"
            );
        }
        svg += &format!("<polyline points='{path}'/>{markers}</g>");
    }
    svg + "</svg>"
}
