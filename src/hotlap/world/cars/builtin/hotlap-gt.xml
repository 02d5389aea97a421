<?xml version="1.0" encoding="UTF-8"?>
<params name="hotlap-gt" type="template">
  <section name="Car">
    <attnum name="body length" unit="m" val="4.45"/>
    <attnum name="body width" unit="m" val="1.92"/>
    <attnum name="body height" unit="m" val="1.15"/>
    <attnum name="mass" unit="kg" val="1210"/>
    <attnum name="GC height" unit="m" val="0.27"/>
    <attnum name="front-rear weight repartition" val="0.5"/>
    <attnum name="mass repartition coefficient" val="0.7"/>
    <attnum name="fuel tank" unit="l" val="90"/>
    <attnum name="initial fuel" unit="l" min="1" max="90" val="60"/>
  </section>
  <section name="Aerodynamics">
    <attnum name="Cx" val="0.36"/>
    <attnum name="front area" unit="m2" val="1.95"/>
    <attnum name="front Clift" val="0.55"/>
    <attnum name="rear Clift" val="0.65"/>
  </section>
  <section name="Front Wing">
    <attnum name="area" unit="m2" val="0.3"/>
    <attnum name="angle" unit="deg" min="0" max="14" val="7"/>
    <attnum name="xpos" unit="m" val="2.1"/>
    <attnum name="zpos" unit="m" val="0.05"/>
  </section>
  <section name="Rear Wing">
    <attnum name="area" unit="m2" val="0.65"/>
    <attnum name="angle" unit="deg" min="0" max="20" val="12"/>
    <attnum name="xpos" unit="m" val="-2"/>
    <attnum name="zpos" unit="m" val="0.9"/>
  </section>
  <section name="Engine">
    <attnum name="tickover" unit="rpm" val="1100"/>
    <attnum name="revs limiter" unit="rpm" min="6000" max="8400" val="8400"/>
    <attnum name="revs maxi" unit="rpm" val="9000"/>
    <attnum name="inertia" unit="kg.m2" val="0.22"/>
    <attnum name="fuel cons factor" val="1.1"/>
    <section name="data points">
      <section name="1">
        <attnum name="rpm" unit="rpm" val="0"/>
        <attnum name="Tq" unit="N.m" val="120"/>
      </section>
      <section name="2">
        <attnum name="rpm" unit="rpm" val="1500"/>
        <attnum name="Tq" unit="N.m" val="215"/>
      </section>
      <section name="3">
        <attnum name="rpm" unit="rpm" val="3000"/>
        <attnum name="Tq" unit="N.m" val="330"/>
      </section>
      <section name="4">
        <attnum name="rpm" unit="rpm" val="4500"/>
        <attnum name="Tq" unit="N.m" val="425"/>
      </section>
      <section name="5">
        <attnum name="rpm" unit="rpm" val="6000"/>
        <attnum name="Tq" unit="N.m" val="470"/>
      </section>
      <section name="6">
        <attnum name="rpm" unit="rpm" val="7500"/>
        <attnum name="Tq" unit="N.m" val="455"/>
      </section>
      <section name="7">
        <attnum name="rpm" unit="rpm" val="9000"/>
        <attnum name="Tq" unit="N.m" val="365"/>
      </section>
    </section>
  </section>
  <section name="Gearbox">
    <attnum name="shift time" unit="s" val="0.12"/>
    <section name="gears">
      <section name="r">
        <attnum name="ratio" min="-5" max="-2" val="-3.4"/>
        <attnum name="inertia" unit="kg.m2" val="0.004"/>
        <attnum name="efficiency" val="0.96"/>
      </section>
      <section name="1">
        <attnum name="ratio" min="0.5" max="4.5" val="2.9"/>
        <attnum name="inertia" unit="kg.m2" val="0.004"/>
        <attnum name="efficiency" val="0.96"/>
      </section>
      <section name="2">
        <attnum name="ratio" min="0.5" max="4.5" val="2.05"/>
        <attnum name="inertia" unit="kg.m2" val="0.004"/>
        <attnum name="efficiency" val="0.96"/>
      </section>
      <section name="3">
        <attnum name="ratio" min="0.5" max="4.5" val="1.55"/>
        <attnum name="inertia" unit="kg.m2" val="0.004"/>
        <attnum name="efficiency" val="0.96"/>
      </section>
      <section name="4">
        <attnum name="ratio" min="0.5" max="4.5" val="1.24"/>
        <attnum name="inertia" unit="kg.m2" val="0.004"/>
        <attnum name="efficiency" val="0.96"/>
      </section>
      <section name="5">
        <attnum name="ratio" min="0.5" max="4.5" val="1.03"/>
        <attnum name="inertia" unit="kg.m2" val="0.004"/>
        <attnum name="efficiency" val="0.96"/>
      </section>
      <section name="6">
        <attnum name="ratio" min="0.5" max="4.5" val="0.88"/>
        <attnum name="inertia" unit="kg.m2" val="0.004"/>
        <attnum name="efficiency" val="0.96"/>
      </section>
    </section>
  </section>
  <section name="Drivetrain">
    <attstr name="type" val="RWD"/>
  </section>
  <section name="Rear Differential">
    <attstr name="type" in="SPOOL,FREE,LIMITED SLIP" val="LIMITED SLIP"/>
    <attnum name="ratio" min="2.5" max="6" val="3.9"/>
    <attnum name="max slip bias" min="0" max="0.5" val="0.04"/>
    <attnum name="locking input torque" unit="N.m" min="500" max="20000" val="4500"/>
    <attnum name="locking brake input torque" unit="N.m" min="200" max="20000" val="1800"/>
  </section>
  <section name="Steer">
    <attnum name="steer lock" unit="deg" min="10" max="30" val="22"/>
    <attnum name="max steer speed" unit="deg/s" val="340"/>
  </section>
  <section name="Brake System">
    <attnum name="front-rear brake repartition" min="0.35" max="0.7" val="0.56"/>
    <attnum name="max pressure" unit="kPa" min="5000" max="30000" val="19000"/>
  </section>
  <section name="Front Axle">
    <attnum name="xpos" unit="m" val="1.32"/>
    <attnum name="inertia" unit="kg.m2" val="0.01"/>
    <attnum name="roll center height" unit="m" val="0.08"/>
  </section>
  <section name="Front Anti-Roll Bar">
    <attnum name="spring" min="0" max="60000" val="12000"/>
  </section>
  <section name="Front Right Wheel">
    <attnum name="ypos" unit="m" val="-0.81"/>
    <attnum name="rim diameter" unit="in" val="18"/>
    <attnum name="tire width" unit="mm" val="280"/>
    <attnum name="tire height-width ratio" val="0.35"/>
    <attnum name="inertia" unit="kg.m2" val="1.3"/>
    <attnum name="ride height" unit="mm" min="70" max="150" val="95"/>
    <attnum name="camber" unit="deg" min="-5" max="0" val="-3"/>
    <attnum name="toe" unit="deg" min="-1" max="1" val="0"/>
    <attnum name="stiffness" val="22"/>
    <attnum name="dynamic friction" unit="%" val="82"/>
    <attnum name="mu" val="1.55"/>
  </section>
  <section name="Front Right Suspension">
    <attnum name="spring" min="40000" max="200000" val="105000"/>
    <attnum name="suspension course" unit="m" val="0.22"/>
    <attnum name="bellcrank" val="1.1"/>
    <attnum name="packers" unit="mm" min="0" max="40" val="0"/>
    <attnum name="slow bump" min="1000" max="12000" val="5500"/>
    <attnum name="slow rebound" min="1000" max="12000" val="6500"/>
    <attnum name="fast bump" min="300" max="4000" val="1500"/>
    <attnum name="fast rebound" min="300" max="4000" val="1800"/>
  </section>
  <section name="Front Right Brake">
    <attnum name="disk diameter" unit="mm" val="370"/>
    <attnum name="piston area" unit="cm2" val="46"/>
    <attnum name="mu" val="0.42"/>
  </section>
  <section name="Front Left Wheel">
    <attnum name="ypos" unit="m" val="0.81"/>
    <attnum name="rim diameter" unit="in" val="18"/>
    <attnum name="tire width" unit="mm" val="280"/>
    <attnum name="tire height-width ratio" val="0.35"/>
    <attnum name="inertia" unit="kg.m2" val="1.3"/>
    <attnum name="ride height" unit="mm" min="70" max="150" val="95"/>
    <attnum name="camber" unit="deg" min="-5" max="0" val="-3"/>
    <attnum name="toe" unit="deg" min="-1" max="1" val="0"/>
    <attnum name="stiffness" val="22"/>
    <attnum name="dynamic friction" unit="%" val="82"/>
    <attnum name="mu" val="1.55"/>
  </section>
  <section name="Front Left Suspension">
    <attnum name="spring" min="40000" max="200000" val="105000"/>
    <attnum name="suspension course" unit="m" val="0.22"/>
    <attnum name="bellcrank" val="1.1"/>
    <attnum name="packers" unit="mm" min="0" max="40" val="0"/>
    <attnum name="slow bump" min="1000" max="12000" val="5500"/>
    <attnum name="slow rebound" min="1000" max="12000" val="6500"/>
    <attnum name="fast bump" min="300" max="4000" val="1500"/>
    <attnum name="fast rebound" min="300" max="4000" val="1800"/>
  </section>
  <section name="Front Left Brake">
    <attnum name="disk diameter" unit="mm" val="370"/>
    <attnum name="piston area" unit="cm2" val="46"/>
    <attnum name="mu" val="0.42"/>
  </section>
  <section name="Rear Axle">
    <attnum name="xpos" unit="m" val="-1.36"/>
    <attnum name="inertia" unit="kg.m2" val="0.01"/>
    <attnum name="roll center height" unit="m" val="0.1"/>
  </section>
  <section name="Rear Anti-Roll Bar">
    <attnum name="spring" min="0" max="60000" val="4000"/>
  </section>
  <section name="Rear Right Wheel">
    <attnum name="ypos" unit="m" val="-0.79"/>
    <attnum name="rim diameter" unit="in" val="18"/>
    <attnum name="tire width" unit="mm" val="310"/>
    <attnum name="tire height-width ratio" val="0.35"/>
    <attnum name="inertia" unit="kg.m2" val="1.3"/>
    <attnum name="ride height" unit="mm" min="70" max="150" val="105"/>
    <attnum name="camber" unit="deg" min="-5" max="0" val="-3.5"/>
    <attnum name="toe" unit="deg" min="-1" max="1" val="0"/>
    <attnum name="stiffness" val="25"/>
    <attnum name="dynamic friction" unit="%" val="82"/>
    <attnum name="mu" val="1.6"/>
  </section>
  <section name="Rear Right Suspension">
    <attnum name="spring" min="40000" max="200000" val="95000"/>
    <attnum name="suspension course" unit="m" val="0.22"/>
    <attnum name="bellcrank" val="1.1"/>
    <attnum name="packers" unit="mm" min="0" max="40" val="0"/>
    <attnum name="slow bump" min="1000" max="12000" val="5500"/>
    <attnum name="slow rebound" min="1000" max="12000" val="6500"/>
    <attnum name="fast bump" min="300" max="4000" val="1500"/>
    <attnum name="fast rebound" min="300" max="4000" val="1800"/>
  </section>
  <section name="Rear Right Brake">
    <attnum name="disk diameter" unit="mm" val="340"/>
    <attnum name="piston area" unit="cm2" val="28"/>
    <attnum name="mu" val="0.42"/>
  </section>
  <section name="Rear Left Wheel">
    <attnum name="ypos" unit="m" val="0.79"/>
    <attnum name="rim diameter" unit="in" val="18"/>
    <attnum name="tire width" unit="mm" val="310"/>
    <attnum name="tire height-width ratio" val="0.35"/>
    <attnum name="inertia" unit="kg.m2" val="1.3"/>
    <attnum name="ride height" unit="mm" min="70" max="150" val="105"/>
    <attnum name="camber" unit="deg" min="-5" max="0" val="-3.5"/>
    <attnum name="toe" unit="deg" min="-1" max="1" val="0"/>
    <attnum name="stiffness" val="25"/>
    <attnum name="dynamic friction" unit="%" val="82"/>
    <attnum name="mu" val="1.6"/>
  </section>
  <section name="Rear Left Suspension">
    <attnum name="spring" min="40000" max="200000" val="95000"/>
    <attnum name="suspension course" unit="m" val="0.22"/>
    <attnum name="bellcrank" val="1.1"/>
    <attnum name="packers" unit="mm" min="0" max="40" val="0"/>
    <attnum name="slow bump" min="1000" max="12000" val="5500"/>
    <attnum name="slow rebound" min="1000" max="12000" val="6500"/>
    <attnum name="fast bump" min="300" max="4000" val="1500"/>
    <attnum name="fast rebound" min="300" max="4000" val="1800"/>
  </section>
  <section name="Rear Left Brake">
    <attnum name="disk diameter" unit="mm" val="340"/>
    <attnum name="piston area" unit="cm2" val="28"/>
    <attnum name="mu" val="0.42"/>
  </section>
</params>
